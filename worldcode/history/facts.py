"""A world's facts, each with its lifetime."""

from typing import Any

from worldcode_library.store import Store

from . import reading, tables

_MARKS = {"live", "pruned", "most", "idle", "steady"}


def part_in(state: dict[str, Any]) -> dict[str, Any] | None:
    return next((value for value in state.values() if isinstance(value, dict) and value.keys() >= _MARKS), None)


def listed(state: dict[str, Any]) -> list[dict[str, Any]]:
    """The live ones first. `used` is the tick of the last read, or else of the birth or revival."""
    part = part_in(state) or {"live": {}, "pruned": {}}
    return [
        {
            "name": name,
            "status": "field" if fact["is_field"] else status,
            **{key: value for key, value in fact.items() if key != "is_field"},
        }
        for status in ("live", "pruned")
        for name, fact in part[status].items()
    ]


def with_lifetimes(store: Store, name: str) -> list[dict[str, Any]]:
    """`lifetimes` has each stretch as [first tick, tick of its pruning or None]."""
    rows = {row["name"]: row | {"lifetimes": [[row["born"], None]]} for row in listed(reading.state_at(store, name))}
    for event in tables.events(store, name) if rows else ():
        is_logged = event["by"] == "tending" and event["to"] == [] and event["data"].keys() == {"fact", "change"}
        if is_logged and (row := rows.get(str(event["data"]["fact"]))):
            if event["data"]["change"] == "pruned":
                row["lifetimes"][-1][1] = event["tick"]
            else:
                row["lifetimes"].append([event["tick"], None])
    return list(rows.values())
