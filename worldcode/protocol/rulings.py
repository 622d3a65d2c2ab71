"""What makes a ruling well formed, whoever gives it."""

import math
from collections.abc import Mapping
from typing import Any

ADJUDICATORS = ("rule", "model", "person")
EVERYONE = "everyone"  # in a fact's audience
_FACT_KEYS = ("name", "value", "description", "audience")
_LONGEST_TEXT = 2_000
_MOST_ENTRIES = 20  # actions or facts in one ruling


def _is_list_of_names(value: Any) -> bool:
    return type(value) is list and all(type(name) is str for name in value)


def _is_call(call: Any) -> bool:
    return type(call) is dict and type(call.get("action")) is str and type(call.get("args", {})) is dict


def _flaw_in_fact(fact: Any) -> str | None:
    if type(fact) is not dict or type(fact.get("name")) is not str or type(fact.get("description", "")) is not str:
        return "a fact's name and description must be text"
    name, value = fact["name"][:80], fact.get("value")
    for key in fact:
        if key not in _FACT_KEYS:  # a misspelt audience would tell everyone
            return f"the fact {name} has {str(key)[:80]!r}, which is none of {', '.join(_FACT_KEYS)}"
    if type(value) not in (bool, int, str) and not (type(value) is float and math.isfinite(value)):
        return f"the fact {name} must be true, false, a finite number or text"
    is_sound = fact.get("audience") is None or _is_list_of_names(fact["audience"])
    return None if is_sound else f"the audience of {name} must be a list of agents"


def verdict_of(acts: object, facts: object, has_patch: bool) -> str:
    """The verdict that a ruling with these contents must have."""
    if has_patch:
        return "patch"
    if acts:
        return "actions"
    return "facts" if facts else "deny"


def flaw_in(ruling: Mapping[str, object]) -> str | None:
    """In words, the first thing that is wrong with a ruling that nothing has checked yet; or None."""
    text, acts, facts = ruling.get("text"), ruling.get("acts", []), ruling.get("facts", [])
    if type(text) is not str or not text.strip() or len(text) > _LONGEST_TEXT:
        return f"the text must have 1 to {_LONGEST_TEXT:,} characters"
    if "to" not in ruling or not (ruling["to"] is None or _is_list_of_names(ruling["to"])):
        return "those who perceive it must be a list of agents, or everyone"
    if type(acts) is not list or len(acts) > _MOST_ENTRIES or not all(map(_is_call, acts)):
        return f"the actions must be a list of at most {_MOST_ENTRIES}, each with its name and arguments"
    if type(facts) is not list or len(facts) > _MOST_ENTRIES:
        return f"the facts must be a list of at most {_MOST_ENTRIES}"
    if flaw := next(filter(None, map(_flaw_in_fact, facts)), None):
        return flaw
    are_texts = all(type(ruling.get(key, "")) is str for key in ("topic", "patch"))
    if not (are_texts and _is_list_of_names(ruling.get("reads", []))):
        return "the facts that it read, its topic and its patch must be text"
    is_patch = ruling.get("verdict") == "patch"
    if ruling.get("by") not in ADJUDICATORS or ruling.get("verdict") != verdict_of(acts, facts, is_patch):
        return "the verdict must be actions if it has any, else facts if it has any, else deny or patch"
    return "a patch cannot come with actions or facts" if is_patch and (acts or facts) else None
