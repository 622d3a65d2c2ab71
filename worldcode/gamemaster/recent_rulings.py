"""The rulings of the latest ticks, and the lifetimes of facts in them. A fixed amount is read, however long the run."""

from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.store import Store

from ..history import tables
from ..history.cache import Memo
from . import facts

_TICKS, _BYTES = 500, 10_000_000  # of events, unless more ticks are asked for


class Entry(NamedTuple):
    parent: str | None
    tick: int
    size: int
    rulings: list[dict[str, Any]]
    tendings: list[tuple[int, str, bool]]


class Stretch(NamedTuple):
    since: int
    rulings: list[dict[str, Any]]  # newest first
    tendings: dict[str, list[tuple[int, bool]]]  # by fact, oldest first


class Chronicle:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: Memo[Entry] = Memo(20_000)

    def _read(self, name: str) -> Entry:
        store, commit = self._store, commits.read(self._store, name)
        body = store.get(commit.events) if commit.events else b""
        rulings = tables.rulings_of(store, commit) if b'"ruling"' in body else []
        events = tables.events_of(store, commit) if b'"tending"' in body else []
        return Entry(commit.parent, commit.tick, len(body), rulings, facts.tendings(events))

    def _entry(self, name: str) -> Entry:
        return self._entries.get(name, lambda: self._read(name))

    def before(self, name: str, back: int | None) -> Stretch:
        """Whole ticks, up to the commit `name`."""
        entries = [self._entry(name)]
        size, last = entries[0].size, entries[0].tick
        while (here := entries[-1]).parent is not None:
            above = self._entry(here.parent)
            if above.tick < here.tick and (last - above.tick > (back or _TICKS) or (not back and size > _BYTES)):
                break
            entries.append(above)
            size += above.size
        tendings = facts.by_fact(told for entry in reversed(entries) for told in entry.tendings)
        return Stretch(here.tick, [row for entry in entries for row in reversed(entry.rulings)], tendings)


def facts_in(state: dict[str, Any]) -> list[dict[str, Any]]:
    """The live ones first, and in each group the latest used."""
    return sorted(facts.listed(state), key=lambda fact: (fact["status"] == "pruned", -fact["used"]))
