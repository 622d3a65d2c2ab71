"""One page of a long list."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    """At most `size` of a list's `total` items, from the index `first` on."""

    items: Sequence[T]
    first: int
    size: int
    total: int

    @property
    def end(self) -> int:
        return self.first + len(self.items)


def page(items: Sequence[T], first: int, size: int) -> Page[T]:
    """The page that starts at `first`. A list may have shrunk since it was linked to, so past its end is its last."""
    first = max(0, min(first, (len(items) - 1) // size * size))
    return Page(items[first : first + size], first, size, len(items))
