"""Side records, read against the form of their topic, since a repository may come from anyone.

A form is a type, a tuple of forms to choose from, a list of the form of each item, or a dict. In a dict, a key that
ends in ? may be absent, and the key `str` stands for any. A record may have more keys than its form names.
"""

from collections.abc import Iterable
from typing import Any

from worldcode_library.errors import Damaged
from worldcode_library.store import Record, Store

from ..protocol.errors import Problem

_NONE = type(None)
_NUMBER, _MAYBE_TEXT = (int, float), (str, _NONE)
_PROBLEM = {key + "?" * (key in Problem._field_defaults): kind for key, kind in Problem.__annotations__.items()}
_INPUT = {"kind": str, "agent": str, "action?": str, "args?": dict}
_SCRIPT = {"seed": int, "cast": [str], "crowd": bool, "ticks": [[_INPUT]]}
_COUNTEREXAMPLE = {
    **{"start": str, "params": (dict, _NONE), "setup_seed": int, "tick": int},
    **{"script": _SCRIPT, "steps": [str], "problem": _PROBLEM},
}
_STAGE = {
    **{"name": str, "ok": (bool, _NONE), "summary": str, "problems?": [_PROBLEM]},
    **{"counterexample?": _COUNTEREXAMPLE, "inherited?": [_COUNTEREXAMPLE]},
    "lines?": [{"file": str, "line": int, "code": str}],
}
_REPORT = {
    **{"ok": bool, "stages": [_STAGE], "private": bool, "waits": {str: str}, "gated_at": str},
    **{"source": str, "proposed_source": str, "migration": _MAYBE_TEXT, "diff": str, "powers": [str]},
    "definitions": [{"name": str, "role": str, "change": str, "reads": [str], "writes": [str], "secrets": [str]}],
    "round?": {"proposal": str, "lessons": str, "shown": [str]},
}
_SIGNED = {"by": str, "time": str}
_SPENT = {"calls": int, "tokens": int, "cost": _NUMBER}

FORMS: dict[str, Any] = {
    "proposal": {
        **{"id": str, "base": str, "text": str, "why": str, "author": _MAYBE_TEXT, "whole": bool, "amend": bool},
        **{"file": str, "time": str, "by?": str, "origin?": str, "may_change?": ([str], _NONE)},
        **{"in_tick?": int, "evidence?": [str]},
    },
    "decision": {**_SIGNED, "status": str, "why": str, "head": str, "person?": bool, "report?": _REPORT},
    "counterexample": {"start": str, "script": _SCRIPT},
    "stopped": {"head": str, "inputs": [_INPUT], "policies": bool, "problem": _PROBLEM},
    "fork": {**_SIGNED, "from": str, "at": str, "recipe": str},
    "whatif": {"notes": [str], "reached?": str, "by_minds?": [str]},
    "attempt": [{"id": str, "tick": int, "agent": str, "text": str}],
    "ruling": {**_SIGNED, "ruling": dict},
    "flag": {"id": str, "tick": int, "commit": str, "kind": str, "agent": _MAYBE_TEXT, "text": str, "evidence?": [str]},
    "dismissal": {**_SIGNED, "dismissed": bool},
    "exchange": {
        **{"commit": str, "tick": int, "agent": str, "purpose": str, "reply": str, "flaw": _MAYBE_TEXT},
        "request": {"model": str, "messages?": [{"role": str, "content": str}]},
        "tokens": {"prompt": int, "completion": int},
        **{"cost": (*_NUMBER, _NONE), "seconds": (*_NUMBER, _NONE), "retries": int, "reused": bool},
    },
    "sweep": {"at": _MAYBE_TEXT, "start": {str: str}, "arms": {str: {"recipe": {str: str}, "seeds": [int]}}},
    "ending": {
        **_SPENT,
        "status": str,
        "commit": str,
        "faults": int,
        "uncounted?": {str: int},
        "reason?": str,
        "hint?": str,
    },
    "spending": {**_SPENT, "time": str, "go?": str, "calling?": {str: [str]}, "excess?": {str: [_NUMBER]}},
    "cast": {"modules": {str: str}},
    "pace": {"next": _NUMBER},
    "evidence": {
        "splits": {str: str},
        "episodes": [{"id": str, "split": str, "file": str, "lines": [int], "steps": [list]}],
    },
}


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, tuple):
        return any(_fits(value, choice) for choice in form)
    if isinstance(form, list):
        return type(value) is list and all(_fits(item, form[0]) for item in value)
    if not isinstance(form, dict):
        return type(value) is form
    if type(value) is not dict:
        return False
    if str in form:
        return all(_fits(item, form[str]) for item in value.values())
    return all(
        _fits(value[name], inner) if (name := key.removesuffix("?")) in value else name != key
        for key, inner in form.items()
    )


def malformed(branch: str, topic: str) -> Damaged:
    return Damaged(f"a side record of the branch {branch} is malformed: {topic}")


def checked(found: Iterable[Record]) -> list[Record]:
    listed = list(found)
    for record in listed:
        if not _fits(record.body, FORMS[record.topic]):
            raise malformed(record.branch, record.topic)
    return listed


def read(store: Store, branch: str, topic: str, subject: str | None = None, after: int = 0) -> list[Record]:
    """Oldest first."""
    return checked(store.records(branch, topic, subject, after))


def latest(store: Store, branch: str, topic: str, subject: str | None = None) -> Any:
    """The body of the newest, or None."""
    body = store.latest(branch, topic, subject)
    if body is not None and not _fits(body, FORMS[topic]):
        raise malformed(branch, topic)
    return body
