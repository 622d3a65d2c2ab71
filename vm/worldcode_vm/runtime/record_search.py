"""Looks for a Record in a stored list, as `remove`, `index` and `in` do, with no Python call for most items."""

from itertools import compress, count, islice, repeat
from operator import attrgetter, eq
from typing import Any

from .. import meter
from ..state.journal import mode, nodes
from ..state.records import Record, RecordType

_FEWEST_ITEMS = 16
_PLAIN = (str, int, float, bool)


def position(items: Any, item: Any, start: int, stop: int) -> int | None:
    """The index of the first of `items[start:stop]` that equals `item`, or -1. None if it takes a plain search.

    Two Records that differ in the field that is compared first are unequal, so only the others are really compared.
    """
    kind = type(item)
    if type(kind) is not RecordType or stop - start < _FEWEST_ITEMS or type(items) is not list:
        return None
    item_shape = getattr(getattr(nodes.get(id(items)), "shape", None), "item", None)
    if getattr(item_shape, "record", None) is not kind or (comparison := _first_comparison(kind)) is None:
        return None
    field, fuel = comparison
    value = getattr(item, field.slot, None)
    if field.shape.kind not in ("str", "int", "float", "bool") or type(value) not in _PLAIN or value != value:
        return None
    if type(value) is str and len(value) >= meter.CHARS:
        return None
    values = map(attrgetter(field.slot), islice(items, start, stop))
    for index in compress(count(start), map(eq, values, repeat(value))):
        meter.charge((index - start) * fuel)
        start = index + 1
        if items[index] is item or items[index] == item:
            return index
    meter.charge((stop - start) * fuel)
    return -1


def _first_comparison(kind: Any) -> tuple[Any, int] | None:
    """The field that `==` compares first, and the fuel if it differs. None if no Record may be passed over."""
    fields = kind._vm_fields
    if not fields or (mode.on_secret and any(field.secret for field in fields.values())):
        return None
    if kind.__eq__ is Record.__eq__:
        return next(iter(fields.values())), 1 + len(fields) // meter.COPIED
    names = getattr(kind.__eq__, "compared_fields", None)  # of a dataclass that leaves `==` to the VM
    return (fields[names[0]], 1) if names and not getattr(kind, "_vm_weighed_as_tuple", False) else None
