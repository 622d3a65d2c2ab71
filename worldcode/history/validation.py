"""Checks the form of each section of a commit. A hash proves only that its writer meant it, and that may be anyone."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import msgspec

from worldcode_vm.limits import CEILINGS, Limits

from ..protocol.inputs import WORLD, Input, Program, may_write_of
from ..protocol.rulings import flaw_in


def _required(form: Any) -> dict[str, type]:
    """The type of each key that one kind of input must have."""
    hints = {key: form.__annotations__[key] for key in form.__required_keys__ - {"kind"}}
    return {key: dict if get_origin(hint) is dict else hint for key, hint in hints.items()}


_REQUIRED_BY_KIND = {get_args(form.__annotations__["kind"])[0]: _required(form) for form in get_args(Input)}


def _has(value: Any, fields: dict[str, type]) -> bool:
    return type(value) is dict and all(key in value and isinstance(value[key], kind) for key, kind in fields.items())


def _all(values: Any, fits: Callable[[Any], bool]) -> bool:
    return type(values) is list and all(map(fits, values))


def _is_text(value: Any) -> bool:
    return type(value) is str


def _are_limits(limits: dict[str, int]) -> bool:
    return all(
        name in Limits._fields and type(value) is int and 0 < value <= CEILINGS.get(name, 1 << 50)
        for name, value in limits.items()
    )


def _is_input(value: Any) -> bool:
    if not _has(value, {"kind": str}) or value["kind"] not in _REQUIRED_BY_KIND:
        return False
    if value["kind"] == "ruling" and flaw_in(value):
        return False
    if value["kind"] == "limits":
        are_patterns = _all(value.get("may_write", []), _is_text)
        return are_patterns and type(value.get("limits")) is dict and _are_limits(value["limits"])
    return _has(value, _REQUIRED_BY_KIND[value["kind"]]) and type(value.get("args", {})) is dict


def _is_outcome(outcome: Any) -> bool:
    return outcome == "ok" or (type(outcome) is list and len(outcome) > 1 and _all(outcome[:2], _is_text))


def _is_event(event: Any) -> bool:
    return _has(event, {"by": str, "text": str}) and _all(event.get("to", []), _is_text)


def _is_standing(standing: Any) -> bool:
    return (
        _has(standing, {"seed": int, "params": dict})
        and _all(standing.get("silenced", []), _is_text)
        and _all(standing.get("proposals", []), lambda entry: _has(entry, {"id": str, "status": str}))
    )


_SECTIONS: dict[str, Callable[[Any], bool]] = {
    "inputs": lambda inputs: _all(inputs, _is_input),
    "outcomes": lambda outcomes: _all(outcomes, _is_outcome),
    "events": lambda events: _all(events, _is_event),
    "standing": _is_standing,
}


def fits(section: str, value: Any) -> bool:
    """Whether `value` has the form of the section with this name."""
    return _SECTIONS[section](value) if section in _SECTIONS else type(value) is dict


class _Act(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    kind: Literal["act"]
    agent: str
    action: str
    args: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET


class _Event(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    by: str
    text: str
    actor: Any = None
    to: tuple[str, ...] = ()
    data: Any = None


_USUAL_FORMS: dict[str, msgspec.json.Decoder[Any]] = {
    "inputs": msgspec.json.Decoder(list[_Act]),
    "outcomes": msgspec.json.Decoder(list[Literal["ok"] | tuple[str, str]]),
    "events": msgspec.json.Decoder(list[_Event]),
}


def has_usual_form(section: str, body: bytes) -> bool:
    """Whether encoded inputs, outcomes or events are of the commonest forms, which all fit. Others may fit too.

    It takes a tenth of the time, and a third of the memory, of decoding them for `fits`.
    """
    try:
        _USUAL_FORMS[section].decode(body)
    except (ValueError, RecursionError):
        return False
    return True


def is_runnable(program: Program) -> bool:
    """Whether a stored program has a main module, limits that are allowed, and patterns for its may_write."""
    try:
        are_patterns = _all(may_write_of(program), _is_text)
    except (ValueError, TypeError, RecursionError):
        return False
    return are_patterns and WORLD in program["modules"] and _are_limits(program["limits"])
