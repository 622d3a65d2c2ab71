"""What makes a ruling well formed, whoever gives it."""

import math
from typing import Any

ADJUDICATORS = ("rule", "model", "person")
EVERYONE = "everyone"  # in a fact's audience
_FACT_KEYS = ("name", "value", "description", "audience")
_LONGEST_TEXT, _MOST = 2_000, 20


def _names(value: Any) -> bool:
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
    is_sound = fact.get("audience") is None or _names(fact["audience"])
    return None if is_sound else f"the audience of {name} must be a list of agents"


def verdict_of(acts: Any, facts: Any, has_patch: bool) -> str:
    return "patch" if has_patch else "actions" if acts else "facts" if facts else "deny"


def flaw_in(ruling: dict[str, Any]) -> str | None:
    text, acts, facts = ruling.get("text"), ruling.get("acts", []), ruling.get("facts", [])
    if type(text) is not str or not text.strip() or len(text) > _LONGEST_TEXT:
        return f"the text must have 1 to {_LONGEST_TEXT:,} characters"
    if "to" not in ruling or not (ruling["to"] is None or _names(ruling["to"])):
        return "those who perceive it must be a list of agents, or everyone"
    if type(acts) is not list or len(acts) > _MOST or not all(map(_is_call, acts)):
        return f"the actions must be a list of at most {_MOST}, each with its name and arguments"
    if type(facts) is not list or len(facts) > _MOST:
        return f"the facts must be a list of at most {_MOST}"
    if flaw := next(filter(None, map(_flaw_in_fact, facts)), None):
        return flaw
    if not _names(ruling.get("reads", [])) or any(type(ruling.get(key, "")) is not str for key in ("topic", "patch")):
        return "the facts that it read, its topic and its patch must be text"
    is_patch = ruling.get("verdict") == "patch"
    if ruling.get("by") not in ADJUDICATORS or ruling.get("verdict") != verdict_of(acts, facts, is_patch):
        return "the verdict must be actions if it has any, else facts if it has any, else deny or patch"
    return "a patch cannot come with actions or facts" if is_patch and (acts or facts) else None
