"""A value as the rows of a tree, beside another to compare it with. Only what is unfolded is read, a page at a time."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..protocol.errors import UsageError
from ..text.differences import has_at_most, parts
from ..text.plurals import counted
from .display_text import clipped, literal
from .pagination import Page, page

_ABSENT: Any = object()
_PAGE = 25
_SMALL = 40  # values in a container that is unfolded at first, at any depth
TRACEABLE = 200  # values in a container, so that why answers while the page waits
_ROWS = 150  # after these, nothing more is unfolded unasked


class Folding(BaseModel):
    """The part of an address that says how a tree is shown."""

    node: list[str] = []  # each is "shut" or the first row to show, then ":" and a path
    find: str = ""
    changed: bool = False


class Cell(NamedTuple):
    kind: str
    text: str
    detail: str = ""
    is_traceable: bool = True


class Row(NamedTuple):
    path: str  # its keys, as JSON
    depth: int
    key: str
    value: Cell | None
    other: Cell | None
    differs: bool
    is_open: bool | None  # None if there is nothing in it
    page: Page | None = None  # then this row only leads to the other pages of `path`


def parse_path(text: str) -> list[str]:
    try:
        keys = json.loads(text)
    except (ValueError, RecursionError):
        keys = None
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise UsageError(f"{text[:100]!r} is not a path", 'write a list of keys, as in ["residents","r0","cash"]')
    return keys


def _cell(value: Any) -> Cell | None:
    if isinstance(value, dict | list):
        size = counted(len(value), "key" if isinstance(value, dict) else "item") if value else "empty"
        return Cell("container", size, literal(value, 110) if value else "", has_at_most(value, TRACEABLE))
    kind = "text" if isinstance(value, str) else "word" if value is None or isinstance(value, bool) else "number"
    return None if value is _ABSENT else Cell(kind, literal(value, 2_000))


def _telling_changes(value: Any, before: Any) -> Cell | None:
    """A folded Record that changed says which of its fields did."""
    cell = _cell(value)
    if cell and isinstance(value, dict) and isinstance(before, dict) and len(value) <= _PAGE:
        moved = [key for key in value if key in before and value[key] != before[key]]
        if moved and value.keys() == before.keys() and not any(isinstance(value[key], dict | list) for key in moved):
            told = (f"{key} {literal(before[key], 30)} → {literal(value[key], 30)}" for key in moved)
            return cell._replace(detail=clipped(", ".join(told), 200))
    return cell


class _Walk:
    def __init__(self, folding: Folding, is_paired: bool) -> None:
        self.folding, self.is_paired, self.count = folding, is_paired, 0
        self.asked = {path: how for how, _, path in (entry.partition(":") for entry in folding.node)}

    def _keys(self, mine: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
        keys = list(mine | theirs)
        if self.folding.changed:
            keys = [key for key in keys if mine.get(key, _ABSENT) != theirs.get(key, _ABSENT)]
        wanted = self.folding.find.casefold()
        return ([key for key in keys if wanted in key.casefold()] or keys) if wanted else keys

    def rows(self, value: Any, other: Any, above: list[str]) -> Iterator[Row]:
        mine, theirs, own = parts(value), parts(other), json.dumps(above, separators=(",", ":"))
        first = self.asked.get(own, "")
        shown = page(self._keys(mine, theirs), int(first) if first.isdecimal() and len(first) < 12 else 0, _PAGE)
        for key in shown.items:
            one, two, keys = mine.get(key, _ABSENT), theirs.get(key, _ABSENT), [*above, key]
            path, is_open = json.dumps(keys, separators=(",", ":")), None
            if any(isinstance(side, dict | list) and side for side in (one, two)):
                is_usual = not above or (shown.total <= 8 and has_at_most(one, _SMALL))
                is_open = self.asked[path] != "shut" if path in self.asked else is_usual and self.count < _ROWS
            self.count += 1
            cell = _cell(one) if self.is_paired else _telling_changes(one, two)
            yield Row(path, len(above), key, cell, _cell(two), one != two, is_open)
            if is_open:
                yield from self.rows(one, two, keys)
        if shown.total > _PAGE:
            yield Row(own, len(above), "", None, None, False, None, shown)


def tree(value: Any, other: Any, folding: Folding, is_paired: bool = False) -> list[Row]:
    """`other` is the value before, unless the two are paired side by side. Lists and sets are compared by position."""
    if not isinstance(value, dict | list):  # a view may be any value
        return [Row("[]", 0, "value", _cell(value), _cell(other), value != other, None)]
    return list(_Walk(folding, is_paired).rows(value, other, []))
