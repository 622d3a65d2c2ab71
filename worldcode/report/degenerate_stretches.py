"""Degenerate stretches. A run flags only where one begins, so the same watch goes over the whole history again."""

from collections.abc import Callable
from typing import Any

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..runs.degeneracy import DegeneracyWatch


class Stretches:
    def __init__(self, store: Store, branch: str, setup: str, is_hosted: Callable[[str], bool] | None) -> None:
        self._watch = DegeneracyWatch(store, branch, setup, is_hosted)
        self.found: list[dict[str, Any]] = []
        self._latest: dict[tuple[str, str | None], dict[str, Any]] = {}

    def take(self, commit: Commit) -> None:
        self._watch.add_tick(commit)
        for (kind, agent), text in self._watch.symptoms().items():
            ticks, latest = self._watch.ticks_showing(kind, agent, text), self._latest.get((kind, agent))
            if latest is None or latest["last"] < ticks[0]:
                latest = self._latest[kind, agent] = {"kind": kind, "agent": agent, "first": ticks[0], "text": text}
                self.found.append(latest)
            latest["last"] = ticks[-1]
