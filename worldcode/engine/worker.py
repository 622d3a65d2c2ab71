"""The use of a worker process for one piece of work. Starting one is slow, so a clean one is kept for the next."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, Self

from ..protocol.errors import Problem, WorkerDied, WorldError
from ..text.invisible import printable
from .process import Allowance as Allowance
from .process import Child

_MOST_SPARES = 2  # a run has one worker, and its gate another
_LIGHT_USE = 30  # seconds in all; after more, a process may hold much memory that it no longer needs
_spares: list[Child] = []
_spares_in_hand = threading.Lock()


class Stopped(WorldError):
    """The worker refused a program or a step."""

    def __init__(self, problems: tuple[Problem, ...], inputs: list[Any] | None) -> None:
        super().__init__("the world stopped", problems=problems)
        self.inputs = inputs


def _print(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _spare(allowance: Allowance) -> Child | None:
    with _spares_in_hand:
        for child in reversed(_spares):
            if child.allowance == allowance and child.host == os.getpid() and child.process.poll() is None:
                _spares.remove(child)
                return child
    return None


def end_spares() -> None:
    """They also end with the host."""
    with _spares_in_hand:
        while _spares:
            _spares.pop().close()


def _is_clean(child: Child) -> bool:
    with suppress(WorkerDied):
        child.hello()
        return child.busy < _LIGHT_USE and bool(child.exchange({"request": "reset"})["clean"])
    return False


class Worker:
    def __init__(self, allowance: Allowance | None = None, on_print: Callable[[str], None] = _print) -> None:
        self.allowance, self.on_print = allowance or Allowance(), on_print
        self.number = count(1).__next__
        self._child = _spare(self.allowance) or Child(self.allowance)
        self.process, self.hello, self.layers = self._child.process, self._child.hello, self._child.layers
        self._closed, self._asking = False, threading.Lock()

    @property
    def alive(self) -> bool:
        return not self._closed and self._child.alive

    def ask(self, request: str, /, **fields: Any) -> dict[str, Any]:
        with self._asking:
            if self._closed:
                raise WorkerDied("the worker has been closed")
            self.hello()
            reply = self._child.exchange({"request": request, **fields})
        for line in reply["printed"]:
            self.on_print(line)
        if "stopped" in reply:
            raise Stopped(tuple(Problem(*problem) for problem in reply["stopped"]), reply["inputs"])
        return reply

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._asking.locked() or not _is_clean(self._child):  # locked, if another thread is still waiting on it
            return self._child.close()
        with _spares_in_hand:
            _spares.append(self._child)
            if len(_spares) > _MOST_SPARES:
                _spares.pop(0).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
