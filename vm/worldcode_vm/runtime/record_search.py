"""Looks for a Record in a stored list, as `remove`, `index` and `in` do, with no Python call for most items."""

from itertools import compress, count, islice, repeat
from operator import attrgetter, eq, ge, or_
from typing import Any

from .. import meter
from ..state.journal import mode, nodes
from ..state.records import Record, RecordType

_FEWEST_ITEMS = 16


def position(items: Any, item: Any, start: int, stop: int) -> int | None:
    """The index of the first of `items[start:stop]` that equals `item`, or -1. None if it takes a plain search.

    Two Records that differ in their first field are unequal, so only the others are compared, for the same fuel.
    """
    kind: Any = type(item)
    if type(kind) is not RecordType or stop - start < _FEWEST_ITEMS or type(items) is not list:
        return None
    item_shape = getattr(getattr(nodes.get(id(items)), "shape", None), "item", None)
    if getattr(item_shape, "record", None) is not kind or kind.__eq__ is not Record.__eq__ or not kind._vm_fields:
        return None
    fields = list(kind._vm_fields.values())
    is_watched = mode.on_secret is not None and any(field.secret for field in fields)
    if is_watched or kind._vm_dataclass or fields[0].shape.kind not in ("str", "int", "float", "bool"):
        return None
    first_field = attrgetter(fields[0].slot)
    value = first_field(item)
    are_candidates = map(eq, map(first_field, islice(items, start, stop)), repeat(value))
    if type(value) is str:  # long text costs more to compare, so it is never passed over
        if len(value) >= meter.CHARS:
            return None
        lengths = map(len, map(first_field, islice(items, start, stop)))
        are_candidates = map(or_, are_candidates, map(ge, lengths, repeat(meter.CHARS)))
    fuel = 1 + len(fields) // meter.COPIED
    for index in compress(count(start), are_candidates):
        meter.charge((index - start) * fuel)
        start = index + 1
        if items[index] is item or items[index] == item:
            return index
    meter.charge((stop - start) * fuel)
    return -1
