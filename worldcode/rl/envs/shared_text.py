"""Carries text between the processes of an AsyncVectorEnv.

The environment reads its shared memory once, before anything is written, and copies the result at each step. That
suits arrays, which are views of the memory, but Gymnasium's own text stays as it was at that first reading. It also
holds only the characters that the space lists.
"""

import multiprocessing
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Text
from numpy.typing import NDArray


def _rows(space: Text, memory: Any) -> NDArray[np.uint32]:
    """A row for each environment: the length of its text, and then the code points."""
    return np.frombuffer(memory.get_obj(), np.uint32).reshape(-1, 1 + space.max_length)


class SharedTexts(Sequence[str]):
    """The text of each environment, as it is now. A copy is a plain tuple, as SyncVectorEnv gives."""

    def __init__(self, rows: NDArray[np.uint32]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join(map(chr, row[1 : 1 + row[0]].tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __repr__(self) -> str:
        return repr(tuple(self))


def create(space: Text, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.Array(np.dtype(np.uint32).char, n * (1 + space.max_length))


def read(space: Text, shared_memory: Any, n: int = 1) -> Any:
    return SharedTexts(_rows(space, shared_memory))


def write(space: Text, index: int, value: Any, shared_memory: Any) -> None:
    _rows(space, shared_memory)[index, : 1 + len(value)] = [len(value), *map(ord, value)]
