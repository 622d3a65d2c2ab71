"""Plays a run's next tick ahead of the request for it, while the host is storing the last one."""

from contextlib import suppress
from typing import Any

from ..protocol.messages import Request
from ..protocol.requests.sessions import DumpState, StepReply, TakeStep
from .failures import Stopped
from .steps import TriedStep
from .worker_state import WorkerState


def _is_plain_tick(request: Request[Any]) -> bool:
    """Whether a request is for a tick in which only policies act, and which nothing watches."""
    return type(request) is TakeStep and not (request.inputs or request.chosen) and request.trace is None


class NextTick:
    """The host cannot tell that a tick was played ahead: if it asks for anything else, the tick is taken back first."""

    def __init__(self, worker: WorkerState) -> None:
        self._worker = worker
        self._expected: TakeStep | None = None
        self._addressee = 0
        self._awaits_snapshot = False  # the host will first ask for the state as it is
        self._tried: TriedStep | None = None
        self._printed: list[str] = []

    @property
    def is_due(self) -> bool:
        """Whether `play` has a tick to try."""
        return self._expected is not None and not self._awaits_snapshot

    def expect_after(self, request: Request[Any], reply: Any) -> None:
        """Note whether the request that has just had this `reply` is likely to come again."""
        if type(request) is DumpState and self._awaits_snapshot and self._worker.addressee == self._addressee:
            self._awaits_snapshot = False
            return
        self._expected, self._awaits_snapshot = None, False
        if isinstance(request, TakeStep) and request.is_followed and _is_plain_tick(request):
            has_news_for_the_host = reply.done or "standing" in reply.sections  # such as a proposal
            if not has_news_for_the_host:
                self._expected, self._addressee = request, self._worker.addressee
                self._awaits_snapshot = len(reply.sections.get("change", b"")) >= request.snapshot_from

    def play(self) -> None:
        """Try the tick that is expected, if one is. One that stops is left for the request itself to meet."""
        if self._expected is not None and self.is_due:
            with suppress(Stopped):
                self._tried = TriedStep(self._worker, self._expected)
            self._printed = self._worker.printed[:]
            self._worker.printed.clear()
            if self._tried is None:
                self._worker.finish_request()

    def reply_to(self, request: Request[Any]) -> StepReply | None:
        """The reply, if this is the request that was expected. Else the session is as the host left it."""
        expected, tried = self._expected, self._tried
        if self._awaits_snapshot and type(request) is DumpState:
            return None
        self._expected = self._tried = None
        if expected is None or tried is None:
            return None
        is_same = isinstance(request, TakeStep) and _is_plain_tick(request) and request.minds == expected.minds
        if is_same and self._worker.addressee == self._addressee:
            self._worker.printed += self._printed
            return tried.keep()
        tried.take_back()
        self._worker.finish_request()
        return None
