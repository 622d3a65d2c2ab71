"""States that were read lately, so that reading the next tick costs one change and not a walk from a snapshot."""

import marshal
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from . import reader
from .cache import LruCache

_NEAR = 500_000  # bytes of changes since a snapshot


class StateCache:
    """Reads the state at any commit, and keeps the latest.

    They are kept marshalled: that is compact, and the quickest way to give each reader a copy.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._packed: LruCache[bytes] = LruCache(32)

    def at(self, name: str) -> Any:
        """The state at a commit, as a copy that the caller may change."""
        state = self._cached(name)
        if state is None:
            state = reader.state_at(self._store, name, self._cached)
            self._packed.get(name, lambda: marshal.dumps(state))
        return state

    def size(self, name: str) -> int:
        """The size of the state in bytes, roughly."""
        return len(self._pack(name))

    def is_near(self, name: str) -> bool:
        """Whether the state can be read without a wait."""
        return self._packed.peek(name) is not None or commits.link(self._store, name).backlog < _NEAR

    def _pack(self, name: str) -> bytes:
        return self._packed.get(name, lambda: marshal.dumps(reader.state_at(self._store, name, self._cached)))

    def _cached(self, name: str) -> Any:
        packed = self._packed.peek(name)
        return None if packed is None else marshal.loads(packed)
