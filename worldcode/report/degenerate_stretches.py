"""Degenerate stretches. A run flags only where one begins, so the same watch goes over the whole history again."""

from collections.abc import Callable

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..runs.degeneracy import DegeneracyWatch
from .rows import Stretch


class StretchFinder:
    """Takes each tick's commit in order, and collects the degenerate stretches in `rows`."""

    def __init__(self, store: Store, branch: str, setup: str, is_hosted: Callable[[str], bool] | None) -> None:
        self._watch = DegeneracyWatch(store, branch, setup, is_hosted)
        self.rows: list[Stretch] = []
        self._latest: dict[tuple[str, str | None], Stretch] = {}

    def add_tick(self, commit: Commit) -> None:
        self._watch.add_tick(commit)
        for (kind, agent), text in self._watch.symptoms().items():
            ticks = self._watch.ticks_showing(kind, agent, text)
            latest = self._latest.get((kind, agent))
            if latest is None or latest["last"] < ticks[0]:
                latest = Stretch(kind=kind, agent=agent, first=ticks[0], text=text, last=ticks[-1])
                self._latest[kind, agent] = latest
                self.rows.append(latest)
            latest["last"] = ticks[-1]
