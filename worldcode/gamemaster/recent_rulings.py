"""The rulings of the latest ticks, and the lifetimes of facts in them. A fixed amount is read, however long the run."""

from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.store import Store

from ..history import tables
from ..history.cache import Memo
from . import facts

_TICKS, _BYTES = 500, 10_000_000  # of events, unless more ticks are asked for


class _Entry(NamedTuple):
    """What is kept of one commit."""

    parent: str | None
    tick: int
    size: int
    rulings: list[dict[str, Any]]
    tendings: list[tuple[int, str, bool]]


class Stretch(NamedTuple):
    """The rulings, and the prunings and revivals of facts, from the tick `since` on."""

    since: int
    rulings: list[dict[str, Any]]  # newest first
    tendings: dict[str, list[tuple[int, bool]]]  # by fact, oldest first

    def lifetimes(self, fact: dict[str, Any]) -> list[list[Any]]:
        return facts.lifetimes(fact, self.tendings.get(fact["name"], []), self.since)


class RecentRulings:
    """Reads stretches of history, and remembers what each commit had."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: Memo[_Entry] = Memo(20_000)

    def _read(self, name: str) -> _Entry:
        store, commit = self._store, commits.read(self._store, name)
        body = store.get(commit.events) if commit.events else b""
        rulings = tables.rulings_of(store, commit) if b'"ruling"' in body else []
        events = tables.events_of(store, commit) if b'"tending"' in body else []
        return _Entry(commit.parent, commit.tick, len(body), rulings, facts.tendings(events))

    def _entry(self, name: str) -> _Entry:
        return self._entries.get(name, lambda: self._read(name))

    def before(self, name: str, back: int | None) -> Stretch:
        """The last `back` whole ticks up to the commit `name`, or else as many as are quick to read."""
        entries = [self._entry(name)]
        size, last = entries[0].size, entries[0].tick
        while (here := entries[-1]).parent is not None:
            above = self._entry(here.parent)
            if above.tick < here.tick and (last - above.tick > (back or _TICKS) or (not back and size > _BYTES)):
                break
            entries.append(above)
            size += above.size
        tendings = facts.by_fact(tending for entry in reversed(entries) for tending in entry.tendings)
        return Stretch(here.tick, [row for entry in entries for row in reversed(entry.rulings)], tendings)


def facts_in(state: dict[str, Any]) -> list[dict[str, Any]]:
    """The facts of a state: the live ones first, and in each group the latest used."""
    return sorted(facts.listed(state), key=lambda fact: (fact["status"] == "pruned", -fact["used"]))
