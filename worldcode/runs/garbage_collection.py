"""Keeps Python's garbage collector from walking every agent's turn again and again in the course of a tick."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Objects made and not freed before the young ones are walked, and such walks before the older ones are.
_YOUNG, _OLDER = 50_000, 100


class _Thresholds:
    """The collector's thresholds, which belong to the whole process. Runs in several threads may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before = self._raised = gc.get_threshold()

    @contextmanager
    def raised(self) -> Iterator[None]:
        """Collect seldom in this block. The last to leave puts the thresholds back, unless they were set meanwhile."""
        with self._lock:
            if not self._users:
                young, older, oldest = self._before = gc.get_threshold()
                if young:  # else the collector is off
                    gc.set_threshold(max(young, _YOUNG), max(older, _OLDER), oldest)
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
