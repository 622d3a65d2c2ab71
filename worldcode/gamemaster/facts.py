"""Lists a world's facts, and works out from its events in which ticks each was live."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

from worldcode_library.store import Store

from ..history import reader, tables
from ..protocol.facts import FactRow, FactsState, FactState, Lifetime
from ..protocol.history_rows import EventRow


class StatusChange(NamedTuple):
    """The pruning or the revival of a fact."""

    tick: int
    fact: str
    is_pruning: bool


def _facts_part(state: dict[str, Any]) -> FactsState | None:
    """The world's `Facts`. Its field may have any name, so it is known by its keys."""
    for value in state.values():
        if isinstance(value, dict) and value.keys() >= FactsState.__required_keys__:
            return cast(FactsState, value)
    return None


def _row(name: str, status: str, fact: FactState) -> FactRow:
    row = {"name": name, "status": "field" if fact["is_field"] else status, **fact}
    del row["is_field"]
    return cast(FactRow, row)


def in_state(state: dict[str, Any]) -> list[FactRow]:
    """The facts of a state, with the live ones first."""
    part = _facts_part(state)
    if part is None:
        return []
    live = [_row(name, "live", fact) for name, fact in part["live"].items()]
    return live + [_row(name, "pruned", fact) for name, fact in part["pruned"].items()]


def by_last_use(state: dict[str, Any]) -> list[FactRow]:
    """The facts of a state: the live ones first, and in each group the latest used."""
    return sorted(in_state(state), key=lambda fact: (fact["status"] == "pruned", -fact["used"]))


def status_changes(events: Iterable[EventRow]) -> list[StatusChange]:
    """The prunings and revivals that these events tell of."""
    return [
        StatusChange(event["tick"], str(event["data"]["fact"]), event["data"]["change"] == "pruned")
        for event in events
        if event["by"] == "tending" and event["to"] == [] and event["data"].keys() == {"fact", "change"}
    ]


def by_fact(changes: Iterable[StatusChange]) -> dict[str, list[StatusChange]]:
    """The same changes in the same order, grouped by the fact's name."""
    groups: dict[str, list[StatusChange]] = {}
    for change in changes:
        groups.setdefault(change.fact, []).append(change)
    return groups


def lifetimes(fact: FactRow, changes: Sequence[StatusChange], since: int = 0) -> list[Lifetime]:
    """The stretches in which a fact was live, from the tick `since` on. `changes` are its own since then."""
    was_live = changes[0].is_pruning if changes else fact["status"] != "pruned"
    spans: list[Lifetime] = [[max(fact["born"], since), None]] if was_live else []
    for change in changes:
        if not change.is_pruning:
            spans.append([change.tick, None])
        elif spans:
            spans[-1][1] = change.tick
    return spans


def with_lifetimes(store: Store, commit: str) -> list[FactRow]:
    """The facts at a commit, each with its lifetimes over the whole history."""
    rows = in_state(reader.state_at(store, commit))
    changes = by_fact(status_changes(tables.events(store, commit))) if rows else {}
    return [row | {"lifetimes": lifetimes(row, changes.get(row["name"], []))} for row in rows]
