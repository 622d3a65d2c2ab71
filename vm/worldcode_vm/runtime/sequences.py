"""The methods of lists and tuples."""

import operator
from collections.abc import Callable
from itertools import islice
from typing import Any

from .. import meter
from ..state.containers import splice
from ..state.iterator_input import extend
from ..state.journal import nodes
from . import record_search
from .operators import charge_scan
from .sorts import sort


def index_of(items: Any, item: Any, start: int = 0, stop: int | None = None, /) -> int:
    """The `index` method of lists, tuples and deques."""
    charge_scan(items, item)
    start, stop, _ = slice(start, stop).indices(len(items))
    index = record_search.position(items, item, start, stop)
    if index is not None and index >= 0:
        return index
    try:  # not `list.index`, whose error holds a repr of the item, however large
        return start + operator.indexOf(islice(items, start, stop) if index is None else (), item)
    except ValueError:
        raise ValueError("the item is not there") from None


def _count(items: Any, item: Any, /) -> int:
    charge_scan(items, item)
    occurrences: int = items.count(item)
    return occurrences


def _append(items: list[Any], item: Any, /) -> None:
    nodes.get(id(items), items).insert(len(items), item)


def _insert(items: list[Any], index: int, item: Any, /) -> None:
    start = slice(operator.index(index), None).indices(len(items))[0]
    meter.charge((len(items) - start) // meter.SHIFTED)
    nodes.get(id(items), items).insert(start, item)


def _pop(items: list[Any], index: int = -1, /) -> Any:
    item = items[index if type(index) is int else operator.index(index)]
    start = index % len(items)
    if index != -1:
        meter.charge((len(items) - start - 1) // meter.SHIFTED)
    nodes.get(id(items), items).pop(start)
    return item


def _remove(items: list[Any], item: Any, /) -> None:
    _pop(items, index_of(items, item))


def _sorted_while_empty(items: list[Any], key: Any, reverse: Any) -> list[Any]:
    """Sort by a key function, with the list emptied meanwhile.

    As in CPython, a key function finds the list that is being sorted empty, and must leave it so.
    """
    node = nodes.get(id(items))
    content = items[:]
    length = len(content)
    if node is not None:  # the state keeps the content meanwhile, so that the journal stays true
        node.data = content
    items.clear()
    try:
        ordered = sort(content, key=key, reverse=reverse)
        if items or len(content) != length:
            raise ValueError("list modified during sort")
    finally:
        items[:] = content
        if node is not None:
            node.data = items
    return ordered


def _sort(items: list[Any], /, *, key: Any = None, reverse: Any = False) -> None:
    ordered = sort(items, reverse=reverse) if key is None else _sorted_while_empty(items, key, reverse)
    splice(items, 0, len(items), ordered)


TUPLE_METHODS: dict[str, Callable[..., Any]] = {"count": _count, "index": index_of}
LIST_METHODS: dict[str, Callable[..., Any]] = {
    **TUPLE_METHODS,
    "append": _append,
    "clear": lambda items, /: splice(items, 0, len(items), []),
    "copy": lambda items, /: meter.drain(items),
    "extend": extend,
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": lambda items, /: splice(items, 0, len(items), items[::-1]),
    "sort": _sort,
}
