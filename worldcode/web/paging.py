"""One page of a long list."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Page(NamedTuple):
    items: Sequence[Any]
    first: int
    size: int
    total: int

    @property
    def end(self) -> int:
        return self.first + len(self.items)


def page(items: Sequence[Any], first: int, size: int) -> Page:
    """A list may have shrunk since its address was made, so past its end is its last page."""
    first = max(0, min(first, (len(items) - 1) // size * size))
    return Page(items[first : first + size], first, size, len(items))
