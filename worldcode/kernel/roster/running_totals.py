"""Keeps the totals that @agents builds up in a loop with `+=`, at the cost of the items that change."""

from collections.abc import Callable
from functools import reduce
from itertools import islice
from operator import add
from typing import Any

from worldcode_vm.state.journal import MISSING, node_of

from .follower import Follower, Lost, NotTallied

_BLOCK = 256  # terms whose subtotal is kept
_LARGEST = 2**53  # below this no total overflows


def _is_number(term: Any) -> bool:
    return type(term) in (int, float, bool) and abs(term) < _LARGEST


class RunningTotal:
    """The terms of a list or dict in the state, in the order of its items. `how` and `term_of` are as for `Tally`."""

    def __init__(self, source: Any, how: str, term_of: Callable[[Any], list[Any]]) -> None:
        self._follower = Follower(source, how)
        self._term_of = term_of
        self._terms: list[Any] = []  # by the item's order; 0 for one that has gone or is left out
        self._subtotals: list[int] = []  # of the ints among each block of terms
        self._floats = 0
        self._order_of: dict[Any, int] = {}
        for place in source if type(source) is dict else range(len(source)):
            self._add(self._follower.key_at(place), place)

    def _add(self, key: Any, place: Any) -> None:
        order = self._order_of[key] = self._follower.order(key)
        if type(order) is not int:  # it was put between two others
            raise Lost
        while order >= len(self._terms):
            self._terms += [0] * _BLOCK
            self._subtotals.append(0)
        for term in self._term_of(self._follower.item(place)):
            if not _is_number(term):
                raise NotTallied
            self._terms[order] = term
            self._count(order, 1)

    def _count(self, order: int, sign: int) -> None:
        if type(self._terms[order]) is float:
            self._floats += sign
        else:
            self._subtotals[order // _BLOCK] += sign * self._terms[order]

    def catch_up(self) -> None:
        """Take in what has been written since. Raises Lost."""
        changes = self._follower.changes()
        for key in changes:
            if (order := self._order_of.pop(key, None)) is not None:
                self._count(order, -1)
                self._terms[order] = 0
        for key, place in changes.items():
            if place is not MISSING:
                self._add(key, place)

    def total(self, start: Any, before: list[Any]) -> Any:
        """`start` plus the terms of all the items, or of those that come `before` the one item in that list."""
        if not _is_number(start) or type(start) is bool:
            raise NotTallied
        stop = self._order_of[self._key_of(before[0])] if before else len(self._terms)
        if self._floats or type(start) is float:  # each addition rounds, so all must be made again, in their order
            return reduce(add, islice(self._terms, stop), start)
        block = stop // _BLOCK
        return start + sum(self._subtotals[:block]) + sum(self._terms[block * _BLOCK : stop])

    def _key_of(self, item: Any) -> Any:
        follower = self._follower
        if type(follower.source) is dict and follower.how != "values":
            return item[0] if follower.how == "items" else item
        if (key := follower.key_above(node_of(item))) is MISSING:  # a number or a str, which may be there twice
            raise NotTallied
        return key
