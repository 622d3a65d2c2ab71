"""A world's facts, each with its lifetime."""

from collections.abc import Iterable
from typing import Any

from worldcode_library.store import Store

from ..history import reader, tables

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


def tendings(events: list[dict[str, Any]]) -> list[tuple[int, str, bool]]:
    """From rows of events: the tick, the fact, and whether it was pruned or revived."""
    return [
        (event["tick"], str(event["data"]["fact"]), event["data"]["change"] == "pruned")
        for event in events
        if event["by"] == "tending" and event["to"] == [] and event["data"].keys() == {"fact", "change"}
    ]


def lifetimes(fact: dict[str, Any], changes: list[tuple[int, bool]], since: int = 0) -> list[list[Any]]:
    """Each stretch from the tick `since` on, as [first tick, tick of its pruning or None]."""
    was_live = changes[0][1] if changes else fact["status"] != "pruned"
    spans: list[list[Any]] = [[max(fact["born"], since), None]] if was_live else []
    for tick, is_pruned in changes:
        if not is_pruned:
            spans.append([tick, None])
        elif spans:
            spans[-1][1] = tick
    return spans


def by_fact(told: Iterable[tuple[int, str, bool]]) -> dict[str, list[tuple[int, bool]]]:
    changes: dict[str, list[tuple[int, bool]]] = {}
    for tick, fact, is_pruned in told:
        changes.setdefault(fact, []).append((tick, is_pruned))
    return changes


def with_lifetimes(store: Store, name: str) -> list[dict[str, Any]]:
    rows = listed(reader.state_at(store, name))
    changes = by_fact(tendings(tables.events(store, name))) if rows else {}
    return [row | {"lifetimes": lifetimes(row, changes.get(row["name"], []))} for row in rows]
