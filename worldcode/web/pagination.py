"""One page of a long list."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Page(NamedTuple):
    items: Sequence[Any]
    first: int
    size: int
    total: int

    @property
    def end(self) -> int:
        return self.first + len(self.items)

    def shaped(self, shape: Callable[[Any], Any]) -> "Page":
        return self._replace(items=[shape(item) for item in self.items])


def page(items: Sequence[Any], first: int, size: int) -> Page:
    """A list may have shrunk since its address was made, so past its end is its last page."""
    first = max(0, min(first, (len(items) - 1) // size * size))
    return Page(items[first : first + size], first, size, len(items))
