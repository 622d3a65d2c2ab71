"""Finds where two arms first differ at a tick. A field or a metric that only one of them has does not count."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NotRequired

from ..protocol.descriptions import Description, Records, ShapeDescription
from ..protocol.history_rows import Difference
from ..protocol.inputs import Act
from ..text.differences import differences


class Divergence(Difference):
    """The first difference between two arms."""

    tick: int
    agent: NotRequired[str]  # this and `action` say whose outcome differs, if it is an outcome that does
    action: NotRequired[str]
    seed: NotRequired[int]  # if it was not found on the first seed


class ArmAtTick(NamedTuple):
    """One arm just after a tick."""

    description: Description  # of its program
    sections: Mapping[str, bytes]  # of the tick's commit
    state: Callable[[], Any]  # called only if need be, as the state may be large


def _common_fields(value: Any, shape: ShapeDescription, mine: Records, theirs: Records) -> Any:
    """`value`, less the fields of its Records that the other program's Records lack."""
    if value is None or shape["kind"] not in ("record", "optional", "dict", "list", "tuple"):
        return value
    if shape["kind"] == "record":
        fields = mine[shape["name"]]
        common = sorted(fields.keys() & theirs.get(shape["name"], fields).keys())
        return {name: _common_fields(value[name], fields[name]["shape"], mine, theirs) for name in common}
    inner = shape["inner"]
    if shape["kind"] == "optional":
        return _common_fields(value, inner[0], mine, theirs)
    if shape["kind"] == "dict":
        return {key: _common_fields(element, inner[1], mine, theirs) for key, element in value.items()}
    return [
        _common_fields(element, inner[min(index, len(inner) - 1)], mine, theirs) for index, element in enumerate(value)
    ]


def _comparable_state(arm: ArmAtTick, other: ArmAtTick) -> Any:
    mine, theirs = arm.description, other.description
    if mine["records"] == theirs["records"]:
        return arm.state()
    return _common_fields(arm.state(), {"kind": "record", "name": mine["root"]}, mine["records"], theirs["records"])


def _comparable_section(kind: str, arm: ArmAtTick) -> list[Any]:
    """A section of the tick, less what may differ between arms that behaved the same."""
    rows: list[Any] = json.loads(arm.sections.get(kind, b"[]"))
    if kind == "inputs":  # what a mind was told about its own attempts is not repeated with its actions
        return [step_input for step_input in rows if step_input["kind"] == "act"]
    if kind == "outcomes":  # a fault's line moves with any patch above it
        return [outcome[:2] if outcome[0] == "fault" else outcome for outcome in rows]
    return rows


def first_difference(control: ArmAtTick, arm: ArmAtTick, tick: int, start_tick: int) -> Divergence | None:
    """Where two arms that began at `start_tick` differ at `tick`: in the state, or else inputs, outcomes or events."""
    is_first_tick = tick == start_tick + 1  # a migration shows in no tick's change
    if is_first_tick or control.sections.get("change") != arm.sections.get("change"):
        states = _comparable_state(control, arm), _comparable_state(arm, control)
        if difference := next(differences(*states, "state"), None):
            return _at_tick(difference, tick)
    for kind in ("inputs", "outcomes", "events"):
        if control.sections.get(kind) == arm.sections.get(kind):
            continue
        sections = _comparable_section(kind, control), _comparable_section(kind, arm)
        if difference := next(differences(*sections, kind), None):
            divergence = _at_tick(difference, tick)
            if kind == "outcomes":
                _name_the_act(divergence, _comparable_section("inputs", control))
            return divergence
    return None


def _at_tick(difference: Difference, tick: int) -> Divergence:
    divergence = Divergence(tick=tick, path=difference["path"])
    for side in ("old", "new"):
        if side in difference:
            divergence[side] = difference[side]
    return divergence


def _name_the_act(divergence: Divergence, acts: list[Act]) -> None:
    """Add whose outcome a path such as outcomes.3 is."""
    index = [*divergence["path"].split("."), ""][1]
    if index.isdecimal() and int(index) < len(acts):
        divergence["agent"] = acts[int(index)]["agent"]
        divergence["action"] = acts[int(index)]["action"]
