"""States that were read lately, so that the next tick costs one change and not a walk from a snapshot."""

import marshal
from typing import Any

from worldcode_library import commits
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..history import reading
from .catching_up import CatchUp
from .memo import Memo

_NEAR = 500_000  # bytes of changes since a snapshot


class States:
    """They are kept marshalled: that is compact, and the quickest way to give each reader a copy."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._packed: Memo[bytes] = Memo(32)

    def at(self, name: str) -> Any:
        return marshal.loads(self._pack(name))

    def size(self, name: str) -> int:
        """In bytes, roughly."""
        return len(self._pack(name))

    def is_near(self, name: str) -> bool:
        """Whether it can be read without a wait."""
        return self._packed.peek(name) is not None or commits.link(self._store, name).backlog < _NEAR

    def _pack(self, name: str) -> bytes:
        return self._packed.get(name, lambda: marshal.dumps(self._build(name)))

    def _build(self, name: str) -> Any:
        later: list[str] = []
        for link in commits.ancestry(self._store, name):
            if (packed := self._packed.peek(link.id)) is not None:
                state = marshal.loads(packed)
                break
            if link.snapshot is not None:
                state = self._store.get_json(link.snapshot)
                break
            later.append(link.id)
        else:
            raise Damaged(f"the commit {name[:12]} has no state to start from")
        catching_up = CatchUp(state)  # a commit that has the whole state has a snapshot, so these have changes
        for newer in reversed(later):
            try:
                catching_up.apply(reading.section(self._store, commits.read(self._store, newer), "change", {}))
            except (LookupError, TypeError, ValueError, AttributeError):
                raise Damaged(f"the change in commit {newer[:12]} does not fit the state before it") from None
        return catching_up.finish()
