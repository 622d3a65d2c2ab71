"""Adds an iterator's items to a list or set. The iterator may use the container, so each goes in as it comes."""

from collections.abc import Callable
from typing import Any

from .. import meter
from ..errors import Misuse
from . import journal
from .containers import splice
from .journal import nodes


def extend(items: list[Any], source: Any, /) -> None:
    """`list.extend`. If the iterator raises, what it gave stays. If the list's type refuses an item, none stays."""
    if hasattr(source, "__len__"):
        new = meter.drain(source)
        return splice(items, len(items), len(items), new)
    mark = journal.savepoint()
    start = len(items)
    added = 0
    incoming = iter(meter.metered(source))
    refused: list[Any] = []
    try:
        for item in incoming:
            node = nodes.get(id(items))  # the iterator may have just put the list in the state
            if node is None:
                items.append(item)
            else:
                try:
                    node.splice(len(items), len(items), [item])
                except Misuse:
                    refused = [item, *incoming]
                    break
            added += 1
        if refused and added and len(items) == start + added:
            refused = items[start:] + refused
            nodes[id(items)].splice(start, len(items), [])
        if refused or not added:  # fails just as it would for a list of these items
            splice(items, len(items), len(items), refused)
        else:
            meter.charge(added // meter.COPIED)
    finally:
        journal.count_as_written_last(items, mark)


def feed_set(members: Any, source: Any, change: Callable[[Any], None]) -> None:
    """Call `change`, a method of the set `members`, with each item of `source`."""
    incoming = iter(meter.as_it_comes(source))
    mark = journal.savepoint()
    try:
        for item in incoming:
            try:
                change(item)
            except Misuse:  # as with a list, the iterator has run to its end by the time that an item is refused
                list(incoming)
                raise
    finally:
        journal.count_as_written_last(members, mark)
