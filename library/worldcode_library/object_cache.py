"""The objects that a writer handled last. Its next tick reads many of them again, each at a round trip's cost."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

_ROOM = 4 << 20  # bytes
_OVERHEAD = 250


class Recent:
    def __init__(self) -> None:
        self._bodies: OrderedDict[str, bytes] = OrderedDict()  # the least recently used first
        self._size = self._users = 0
        self._turn = threading.Lock()
        self.get = self._bodies.get

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """At all other times it is empty, so that whatever checks a history reads what is really stored."""
        with self._turn:
            self._users += 1
        try:
            yield
        finally:
            with self._turn:
                self._users, self._size = self._users - 1, 0
                self._bodies.clear()

    def note(self, name: str, body: bytes) -> None:
        if not self._users or len(body) > _ROOM // 4:
            return
        with self._turn:
            if name in self._bodies:
                self._bodies.move_to_end(name)
            elif self._users:
                self._bodies[name] = body
                self._size += len(body) + _OVERHEAD
                while self._size > _ROOM:
                    self._size -= len(self._bodies.popitem(last=False)[1]) + _OVERHEAD
