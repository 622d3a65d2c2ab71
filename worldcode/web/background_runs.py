"""Runs that were started from the page, each on a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import suppress

from ..api.repository import Repository
from ..protocol.errors import HistoryError, WorldcodeError


class _Halt(Exception):
    """Raised between ticks, to pause."""


class Play(threading.Thread):
    def __init__(self, connect: Callable[[], Repository], branch: str, ticks: int) -> None:
        super().__init__(daemon=True)
        self._connect, self._branch, self._ticks = connect, branch, ticks
        self.halting = False
        self.error: WorldcodeError | None = None
        self.ended_at: str | None = None  # the head then; the error is old news once that has moved

    def _after_commit(self, _: object) -> None:
        if self.halting:
            raise _Halt

    def _play(self, repository: Repository) -> None:
        branch = repository.branch(self._branch)
        try:
            with suppress(_Halt):
                branch.run(self._ticks, progress=self._after_commit)
            if any(proposal.status == "approved" for proposal in branch.proposals()):
                branch.run(0)  # it was approved just as the run paused
        finally:
            self.ended_at = branch.commit

    def run(self) -> None:
        try:
            with self._connect() as repository:
                self._play(repository)
        except WorldcodeError as error:
            self.error = error
        except Exception as error:  # nobody else would hear of it
            self.error = WorldcodeError(f"the run cannot go on: {type(error).__name__}: {error}")


class Player:
    def __init__(self, connect: Callable[[], Repository]) -> None:
        self._connect, self._lock = connect, threading.Lock()
        self._plays: dict[str, Play] = {}

    def start(self, branch: str, ticks: int) -> None:
        with self._lock:
            if self.status(branch) in ("running", "pausing"):
                raise HistoryError(f"{branch} is running already", "pause it first")
            self._plays[branch] = Play(self._connect, branch, ticks)
            self._plays[branch].start()

    def pause(self, branch: str) -> None:
        if branch in self._plays:
            self._plays[branch].halting = True

    def status(self, branch: str) -> str:
        play = self._plays.get(branch)
        if play is not None and play.is_alive():
            return "pausing" if play.halting else "running"
        return "failed" if play and play.error and "waiting" not in play.error.details else "idle"

    def error(self, branch: str, head: str) -> WorldcodeError | None:
        play = self._plays.get(branch)
        return play.error if play and play.ended_at in (head, None) else None

    def close(self) -> None:
        """A tick that takes longer than the wait is dropped whole, as when a run is killed."""
        for play in self._plays.values():
            play.halting = True
        for play in self._plays.values():
            play.join(5)
