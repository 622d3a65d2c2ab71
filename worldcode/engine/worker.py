"""Sends requests to a worker process. Starting one is slow, so a clean one is kept as a spare for the next user."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Self

from ..protocol.errors import Problem, WorkerDied, WorldError
from ..protocol.inputs import Input
from ..protocol.messages import Reply, Request, WorkerRequest
from ..protocol.requests.programs import ResetWorker
from ..text.invisible import printable
from .process import Allowance as Allowance
from .process import WorkerProcess

_MOST_SPARES = 3  # a run has one worker, and its gate at least two
_LIGHT_USE = 30  # seconds in all; after more, a process may hold much memory that it no longer needs
_spares: list[WorkerProcess] = []
_spares_lock = threading.Lock()


class Stopped(WorldError):
    """The worker refused a program or a step."""

    def __init__(self, problems: tuple[Problem, ...], inputs: list[Input] | None) -> None:
        super().__init__("the world stopped", problems=problems)
        self.inputs = inputs  # of the step that stopped, with the acts that policies added


def _print(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _take_spare(allowance: Allowance) -> WorkerProcess | None:
    """A spare that is still running, has this allowance, and was not inherited through a fork."""
    with _spares_lock:
        for child in reversed(_spares):
            if child.allowance == allowance and child.host_pid == os.getpid() and child.process.poll() is None:
                _spares.remove(child)
                return child
    return None


def end_spares() -> None:
    """End the spare processes now. They would also end with the host."""
    with _spares_lock:
        while _spares:
            _spares.pop().close()


def _reset_for_reuse(child: WorkerProcess) -> bool:
    """Have the process forget everything. Gives whether it is fit to be a spare."""
    with suppress(WorkerDied):
        child.greeting()
        if child.busy_seconds < _LIGHT_USE:
            reset = ResetWorker()
            return reset.read_reply(child.exchange(reset.to_frame()))
    return False


class Worker:
    """The use of one worker process, until `close`. `on_print` is given each line that world code prints."""

    def __init__(self, allowance: Allowance | None = None, on_print: Callable[[str], None] = _print) -> None:
        self.allowance = allowance or Allowance()
        self.on_print = on_print
        self.new_number = count(1).__next__  # for a program or a session
        self._child = _take_spare(self.allowance) or WorkerProcess(self.allowance)
        self.process = self._child.process
        self.greeting = self._child.greeting
        self.layers = self._child.layers
        self._closed = False
        self._plays_ahead = False  # a tick that it has not been asked for yet
        self._in_request = threading.Lock()

    @property
    def alive(self) -> bool:
        return not self._closed and self._child.alive

    def send(self, request: WorkerRequest[Reply]) -> Reply:
        """Send a request to the worker, and wait for the reply. Raises Stopped if it is refused."""
        return self.exchange(request, None)

    def exchange(self, request: Request[Reply], addressee: int | None) -> Reply:
        """What each `send` does: `addressee` is the number of the program or session that the request is for."""
        with self._in_request:
            if self._closed:
                raise WorkerDied("the worker has been closed")
            self.greeting()
            frame = self._child.exchange(request.to_frame(addressee))
            self._plays_ahead = frame["plays_ahead"]
        for line in frame["printed"]:
            self.on_print(line)
        if "stopped" in frame:
            raise Stopped(tuple(Problem(*problem) for problem in frame["stopped"]), frame["inputs"])
        return request.read_reply(frame)

    def close(self) -> None:
        """Keep the process as a spare if it is fit for that, or else end it."""
        if self._closed:
            return
        self._closed = True
        is_in_use = self._plays_ahead or self._in_request.locked()  # or another thread is waiting for a reply
        if is_in_use or not _reset_for_reuse(self._child):
            self._child.close()
            return
        with _spares_lock:
            _spares.append(self._child)
            if len(_spares) > _MOST_SPARES:
                _spares.pop(0).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
