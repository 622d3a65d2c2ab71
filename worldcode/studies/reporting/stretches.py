"""Degenerate stretches. A run flags only where one begins, so the same watch goes over the whole history again."""

from collections.abc import Callable
from typing import Any

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ...runs.watching import Watch


class Stretches(Watch):
    KINDS = ("still", "loop", "invalid")

    def __init__(self, store: Store, branch: str, setup: str, is_hosted: Callable[[str], bool] | None) -> None:
        super().__init__(store, branch, setup, is_hosted)
        self.found: list[dict[str, Any]] = []
        self._latest: dict[tuple[str, str | None], dict[str, Any]] = {}

    def _showing(self, kind: str, agent: str | None, text: str, now: int) -> list[int]:
        """The ticks of the window that show the symptom."""
        window = list(enumerate(self._ticks, now - len(self._ticks) + 1))
        if agent is not None:
            return [at for at, tick in window if any(a == agent and deed[:200] in text for a, deed in tick.repeatable)]
        return [at for at, tick in window if tick.invalid or kind != "invalid"]

    def take(self, commit: Commit) -> None:
        """As `see`, but it records nothing."""
        self._ticks.append(self._digest(commit))
        for (kind, agent), text in self.symptoms().items():
            ticks, latest = self._showing(kind, agent, text, commit.tick), self._latest.get((kind, agent))
            if latest is None or latest["last"] < ticks[0]:
                latest = self._latest[kind, agent] = {"kind": kind, "agent": agent, "first": ticks[0], "text": text}
                self.found.append(latest)
            latest["last"] = ticks[-1]
