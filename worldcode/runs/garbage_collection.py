"""Keeps Python's garbage collector from walking every agent's turn again and again in the course of a tick."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST = 50_000  # objects that may be made, and not freed, before the collector runs
_FOR_A_TURN = 100  # about twice as many as a turn holds until its tick is committed


class _Thresholds:
    """The collector's thresholds, which belong to the whole process. Runs in several threads may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before = self._raised = gc.get_threshold()

    @contextmanager
    def raised(self, turns: int) -> Iterator[None]:
        """In this block, leave room for so many turns between collections.

        The last to leave puts the thresholds back, unless other code has set its own meanwhile.
        """
        with self._lock:
            young, *older = current = gc.get_threshold()
            if not self._users or current != self._raised:
                self._before = current
            if young:  # else the collector is off
                gc.set_threshold(max(young, _LEAST + _FOR_A_TURN * turns), *older)
            self._raised = gc.get_threshold()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users and gc.get_threshold() == self._raised:
                    gc.set_threshold(*self._before)


collecting_seldom = _Thresholds().raised
