"""Whether two arms have parted at a tick, and where. A field or a metric that only one of them has does not count."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..protocol.descriptions import Description, Records, ShapeDescription
from ..text.differences import differences


class Moment(NamedTuple):
    """One arm just after a tick."""

    description: Description | None  # of its program; None where both arms have the same
    sections: Mapping[str, bytes]
    state: Callable[[], Any]


def _shared(value: Any, shape: ShapeDescription, mine: Records, theirs: Records) -> Any:
    if value is None or shape["kind"] not in ("record", "optional", "dict", "list", "tuple"):
        return value
    if shape["kind"] == "record":
        fields = mine[shape["name"]]
        common = sorted(fields.keys() & theirs.get(shape["name"], fields).keys())
        return {name: _shared(value[name], fields[name]["shape"], mine, theirs) for name in common}
    inner = shape["inner"]
    if shape["kind"] == "optional":
        return _shared(value, inner[0], mine, theirs)
    if shape["kind"] == "dict":
        return {key: _shared(item, inner[1], mine, theirs) for key, item in value.items()}
    return [_shared(item, inner[min(at, len(inner) - 1)], mine, theirs) for at, item in enumerate(value)]


def _comparable(moment: Moment, other: Moment) -> Any:
    mine, theirs = moment.description, other.description
    if mine is None or theirs is None or mine["records"] == theirs["records"]:
        return moment.state()
    return _shared(moment.state(), {"kind": "record", "name": mine["root"]}, mine["records"], theirs["records"])


def _essentials(kind: str, moment: Moment) -> list[Any]:
    rows: list[Any] = json.loads(moment.sections.get(kind, b"[]"))
    if kind == "inputs":  # what a mind was told about its own attempts is not repeated with its actions
        return [given for given in rows if given["kind"] == "act"]
    if kind == "outcomes":  # a fault's line moves with any patch above it
        return [outcome[:2] if outcome[0] == "fault" else outcome for outcome in rows]
    return rows


def _actor(moment: Moment, path: str) -> dict[str, str]:
    """Whose outcome a path such as outcomes.3 is."""
    acts, index = _essentials("inputs", moment), [*path.split("."), ""][1]
    is_an_act = index.isdecimal() and int(index) < len(acts)
    return {key: acts[int(index)][key] for key in ("agent", "action")} if is_an_act else {}


def first_difference(one: Moment, other: Moment, whole: bool = False) -> dict[str, Any] | None:
    """With `whole`, the states are compared even if this tick changed both in the same way."""
    if whole or one.sections.get("change") != other.sections.get("change"):
        for found in differences(_comparable(one, other), _comparable(other, one), "state"):
            return {**found}
    for kind in ("inputs", "outcomes", "events"):
        if one.sections.get(kind) != other.sections.get(kind):
            sides = [_essentials(kind, side) for side in (one, other)]
            for found in differences(sides[0], sides[1], kind):
                return {**found} | (_actor(one, found["path"]) if kind == "outcomes" else {})
    return None
