"""Finds the items of a list or dict that have a given name, without a search."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.records import Record

from .follower import Follower, Lost

_PLAIN = frozenset({str, int})


class NameIndex:
    """Where each value lies in a collection of strs and ints, or in each plain field of a collection of Records."""

    def __init__(self, source: Any) -> None:
        self._follower = Follower(source)
        items = source.values() if type(source) is dict else source
        self._kinds = set(map(type, items))
        self._readers: dict[str, Callable[[Any], Any]] = {}  # by field, or "" for the item itself
        self._inexact: set[str] = set()  # the fields whose table may not show every item that has a value
        if self._kinds <= _PLAIN:
            self._kinds, self._readers = set(_PLAIN), {"": lambda item: item}
        elif len(self._kinds) == 1 and isinstance(record := next(iter(items)), Record):
            fields = [field for field in record._vm_fields.values() if field.shape.kind in ("str", "int", "choice")]
            self._readers = {field.name: attrgetter(field.slot) for field in fields}
            self._inexact = {field.name for field in fields if hasattr(field.shape, "enum")}
        self._tables: dict[str, dict[Any, Any]] = {}  # by field, once it is asked for: each value's key

    def catch_up(self) -> None:
        """Take in what has been written since. An entry that is out of date stays, as it does no harm. Raises Lost."""
        source = self._follower.source
        present = {key: place for key, place in self._follower.changes().items() if place is not MISSING}
        if not all(type(source[place]) in self._kinds for place in present.values()):
            raise Lost
        for key, place in present.items():
            for field, table in self._tables.items():
                read = self._readers[field]
                value = read(source[place])
                rival = self._follower.place(table[value]) if table.get(value, key) != key else MISSING
                if rival is not MISSING and read(source[rival]) == value:
                    self._inexact.add(field)
                table[value] = key

    def _table(self, field: str) -> dict[Any, Any]:
        if field not in self._tables:
            source = self._follower.source
            items = source.values() if type(source) is dict else source
            values = map(self._readers[field], items) if field else items
            self._tables[field] = dict(zip(values, self._follower.keys(), strict=True))
            if len(self._tables[field]) < len(source):
                self._inexact.add(field)
        return self._tables[field]

    def _places(self, tables: Iterable[dict[Any, Any]], values: list[Any]) -> list[Any]:
        keys = dict.fromkeys(table[value] for table in tables for value in values if value in table)
        return [place for place in map(self._follower.place, keys) if place is not MISSING]

    def all_places(self, field: str, values: list[Any]) -> list[Any] | None:
        """The indexes or keys of every item whose `field` has one of `values`. None if it cannot be sure."""
        if field not in self._readers:
            return None
        places = self._places([self._table(field)], values)
        return None if field in self._inexact else places

    def some_places(self, values: list[Any]) -> list[Any]:
        """The indexes or keys of some items that have one of `values`, in any field."""
        return self._places(map(self._table, self._readers), values)
