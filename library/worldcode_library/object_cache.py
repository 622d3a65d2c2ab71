"""A cache of the objects that a writer stored last. Its next tick reads many of them, each at a round trip's cost."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

_CAPACITY = 4 << 20  # bytes
_OVERHEAD = 250  # bytes that an entry takes beside its body


class ObjectCache:
    """The bodies of recently stored objects, by id, up to a fixed size."""

    def __init__(self) -> None:
        self._bodies: OrderedDict[str, bytes] = OrderedDict()  # the least recently used first
        self._size = self._users = 0
        self._lock = threading.Lock()
        self.get = self._bodies.get

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Switch the cache on for this block.

        At all other times it is empty, so that whatever checks a history reads what is really stored.
        """
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users = self._users - 1
                self._size = 0
                self._bodies.clear()

    def note(self, name: str, body: bytes) -> None:
        """Keep a body that has just been stored, and drop the oldest to make room."""
        if not self._users or len(body) > _CAPACITY // 4:
            return
        with self._lock:
            if name in self._bodies:
                self._bodies.move_to_end(name)
            elif self._users:
                self._bodies[name] = body
                self._size += len(body) + _OVERHEAD
                while self._size > _CAPACITY:
                    self._size -= len(self._bodies.popitem(last=False)[1]) + _OVERHEAD
