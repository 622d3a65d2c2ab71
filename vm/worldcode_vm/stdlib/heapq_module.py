"""`heapq`. It lays a heap out exactly as CPython does, since the order of a list is state.

Each sift finds its path before it writes, so a comparison that fails loses no item.
"""

import heapq
from collections.abc import Iterator
from operator import index
from typing import Any

from .. import meter
from ..depth import nested_items
from ..errors import Misuse
from ..loops import watched
from ..runtime.sorts import sort
from ..state.containers import splice, writer
from ..state.journal import MISSING
from ..weights import NUMBERS, weigh, weigh_each


def _less(left: Any, right: Any) -> Any:
    """`left < right`, charged by size."""
    if type(left) is tuple and type(right) is tuple and left and right:
        # Nearly every heap holds (priority, ...), and a priority that decides spares weighing the rest.
        left_priority, right_priority = left[0], right[0]
        if (
            type(left_priority) in NUMBERS
            and type(right_priority) in NUMBERS
            and (left_priority < right_priority or right_priority < left_priority)
        ):
            return left_priority < right_priority
    return left < right if type(left) in NUMBERS else weigh(left) < right


def _checked(heap: Any) -> list[Any]:
    """`heap`, once it is known to be a list and one sift is paid for."""
    if type(heap) is not list:
        raise Misuse(f"a heap must be a list, not a {type(heap).__name__}")
    meter.charge(len(heap).bit_length())
    return heap


def _rotate(heap: list[Any], path: list[int]) -> None:
    """Move the item at the start of `path` to its end, and the others one step back."""
    if len(path) > 1:
        target, hole = writer(heap), path[0]
        item = heap[hole]
        for place in path[1:]:
            target[hole] = heap[place]
            hole = place
        target[hole] = item


def _replace_top(heap: list[Any], item: Any) -> Any:
    """Put `item` in place of the smallest, sift it into position, and return the smallest."""
    top, size = heap[0], len(heap)
    writer(heap)[0] = item
    path, child = [0], 1
    while child < size:
        if child + 1 < size and not _less(heap[child], heap[child + 1]):
            child += 1
        path.append(child)
        child = 2 * child + 1
    while len(path) > 1 and _less(item, heap[path[-1]]):
        path.pop()
    _rotate(heap, path)
    return top


def heappush(heap: list[Any], item: Any, /) -> None:
    place = len(_checked(heap))
    splice(heap, place, place, [item])
    path = [place]
    while place and _less(item, heap[place := (place - 1) // 2]):
        path.append(place)
    _rotate(heap, path)


def heappop(heap: list[Any], /) -> Any:
    if not _checked(heap):
        raise IndexError("the heap is empty")
    last = heap[-1]
    splice(heap, len(heap) - 1, len(heap), [])
    return _replace_top(heap, last) if heap else last


def heapreplace(heap: list[Any], item: Any, /) -> Any:
    if not _checked(heap):
        raise IndexError("the heap is empty")
    return _replace_top(heap, item)


def heappushpop(heap: list[Any], item: Any, /) -> Any:
    return _replace_top(heap, item) if _checked(heap) and _less(heap[0], item) else item


def heapify(heap: list[Any], /) -> None:
    items = meter.drain(_checked(heap))
    weigh_each(items, times=len(items).bit_length())
    heapq.heapify(items)
    splice(heap, 0, len(heap), items)


def merge(*iterables: Any, key: Any = None, reverse: bool = False) -> Iterator[Any]:
    def head(items: Iterator[Any]) -> list[tuple[Any, Any, Iterator[Any]]]:
        """The next item with its key and its source, in a list that is empty if there is none."""
        item = next(items, MISSING)
        return [] if item is MISSING else [(item if key is None else key(item), item, items)]

    heads = [entry for iterable in meter.drain(iterables) for entry in head(iter(watched(iterable)))]
    while heads:
        meter.charge(len(heads))
        best = 0
        for other in range(1, len(heads)):
            if _less(heads[best][0], heads[other][0]) if reverse else _less(heads[other][0], heads[best][0]):
                best = other
        _, item, items = heads[best]
        yield item
        heads[best : best + 1] = head(items)


MEMBERS: dict[str, object] = {
    "heapify": heapify,
    "heappop": heappop,
    "heappush": heappush,
    "heappushpop": heappushpop,
    "heapreplace": heapreplace,
    "merge": lambda *iterables, **options: nested_items(merge(*iterables, **options)),
    "nlargest": lambda n, iterable, key=None: sort(iterable, key=key, reverse=True)[: max(index(n), 0)],
    "nsmallest": lambda n, iterable, key=None: sort(iterable, key=key)[: max(index(n), 0)],
}
