"""Keeps the totals and rankings that @agents takes over a whole collection, at the cost of the items that change."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from fractions import Fraction
from operator import index
from typing import Any, TypeVar, cast

from worldcode_vm import meter
from worldcode_vm.runtime.builtin_names import BUILTINS
from worldcode_vm.state import journal
from worldcode_vm.state.journal import MISSING
from worldcode_vm.stdlib import MODULES

from .follower import Follower, Lost, NotTallied
from .running_totals import RunningTotal

FEWEST_ITEMS = 32  # in a smaller collection, it is quicker to start afresh each time
_EXACT = 2**53  # below this an int is the same as a float, and no total overflows
_NUMBERS = (int, float, bool)
Kept = TypeVar("Kept")

# What the tallies stand in for.
FUNCTIONS: dict[str, Any] = {
    **{name: BUILTINS[name] for name in ("sum", "len", "min", "max", "sorted")},
    **{name: MODULES["statistics"][name] for name in ("mean", "fmean", "median", "median_low", "median_high")},
    **{name: MODULES["heapq"][name] for name in ("nlargest", "nsmallest")},
}
RANKINGS = ("sorted", "nlargest", "nsmallest")


def _is_plain(term: Any) -> bool:
    """Whether `term` cannot change, and has a total order. NaN fails the comparison."""
    if type(term) is tuple:
        return all(map(_is_plain, term))
    return type(term) is str or (type(term) in _NUMBERS and abs(term) < _EXACT)


def _is_collection(source: Any, how: str) -> bool:
    return type(source) is dict or (type(source) is list and how == "members")


class Tally:
    """The terms of a list or dict in the state, in order and with their total.

    `term_of(item)` gives a list of the item's one term, or an empty list if the item is left out. It reads nothing
    but that item. `how` is as for `Follower`.
    """

    def __init__(self, source: Any, how: str, term_of: Callable[[Any], list[Any]], is_reversed: bool) -> None:
        self._term_of, self._is_reversed = term_of, is_reversed
        self.follower = Follower(source, how)
        self._row_of: dict[Any, tuple[Any, Any, Any]] = {}  # term, order and key
        self._total: int | Fraction = 0
        self._floats = self._others = 0  # how many terms are floats, and how many are no numbers
        places = source if type(source) is dict else range(len(source))
        self._rows = sorted(row for place in places if (row := self._add(self.follower.key_at(place), place)))

    def __len__(self) -> int:
        return len(self._rows)

    def _add(self, key: Any, place: Any) -> tuple[Any, Any, Any] | None:
        for term in self._term_of(self.follower.item(place)):
            if not _is_plain(term):
                raise NotTallied
            self._count(term, 1)
            # A sort is stable in both directions, so with a reversed one the earlier of two equals counts as larger.
            order = self.follower.order(key)
            self._row_of[key] = term, -order if self._is_reversed else order, key
        return self._row_of.get(key)

    def _count(self, term: Any, sign: int) -> None:
        if type(term) is float:
            self._floats += sign
            self._total += Fraction(sign * term)
        elif type(term) in _NUMBERS:
            self._total += sign * term
        else:
            self._others += sign

    def catch_up(self) -> None:
        """Take in what has been written since. Raises Lost."""
        changes = self.follower.changes()
        for key in changes:
            if row := self._row_of.pop(key, None):
                self._count(row[0], -1)
                del self._rows[bisect_left(self._rows, row)]
        for key, place in changes.items():
            if place is not MISSING and (row := self._add(key, place)):
                insort(self._rows, row)

    def summary(self, name: str) -> Any:
        """What the function of this name gives for the terms."""
        rows, count = self._rows, len(self._rows)
        if name == "len":
            return count
        if self._others or (not rows and name != "sum"):
            raise NotTallied
        if name == "sum":
            return float(self._total) if self._floats else int(self._total)
        if name == "fmean":
            return float(self._total) / count
        if name == "mean":
            mean = Fraction(self._total, count)
            return float(mean) if self._floats or mean.denominator > 1 else int(mean)
        if name in ("min", "max"):  # each gives the first of equals, such as 1 and 1.0
            return rows[0 if name == "min" else bisect_left(rows, (rows[-1][0],))][0]
        return FUNCTIONS[name]([row[0] for row in rows[(count - 1) // 2 : count // 2 + 1]])

    def rank_of(self, place: Any) -> int | None:
        """Where the item at this index or key comes in the order. None if it is left out."""
        if (key := self.follower.key_at(place)) not in self._row_of:
            return None
        rank = bisect_left(self._rows, self._row_of[key])
        return len(self) - 1 - rank if self._is_reversed else rank

    def at(self, rank: int, gives_item: bool) -> Any:
        """The item, or else the term, that has this rank."""
        term, _, key = self._rows[~rank if self._is_reversed else rank]
        return self.follower.item(self.follower.place(key)) if gives_item else term


class Ranking:
    """Stands for a sorted list that is only indexed, sliced or measured.

    With `keys`, a slice has only the items at those indexes or keys. With `is_top`, it is one of `heapq`, which
    takes a negative count as none.
    """

    def __init__(self, tally: Tally, gives_items: bool, is_top: bool, keys: Iterable[Any] | None) -> None:
        self._tally, self._gives_items, self._is_top, self._keys = tally, gives_items, is_top, keys

    def __len__(self) -> int:
        return len(self._tally)

    def __getitem__(self, where: Any) -> Any:
        ranks = range(len(self))[slice(max(index(where.stop), 0)) if self._is_top else where]
        if isinstance(ranks, int):
            return self._tally.at(ranks, self._gives_items)
        wanted = meter.drain(ranks) if self._keys is None else map(self._tally.rank_of, self._keys)
        return [self._tally.at(rank, self._gives_items) for rank in wanted if rank is not None and rank in ranks]


class Tallies:
    """The tallies of one `Membership`. `keys_for(source, is_by_name)` gives the keys that may concern its name."""

    def __init__(self, keys_for: Callable[[Any, bool], Iterable[Any] | None]) -> None:
        self._keys_for = keys_for
        self._kept: dict[int, tuple[Any, Any]] = {}  # by place in the code, its source and tally; None once given up
        self.first_fuel = 0  # what it has taken to make each for the first time

    def answer(
        self,
        site: int,
        name: str,
        function: Any,
        how: str,
        source: Any,
        term_of: Callable[[Any], list[Any]],
        is_reversed: bool,
        gives_items: bool,
        is_by_name: bool | None,
    ) -> list[Any]:
        """The narrowed code's TALLY: a list of what `function` would give, or an empty one if it must be called.

        Where a ranking's slice may be narrowed, `is_by_name` says whether it gives the keys as names. Else it is None.
        """
        if function is not FUNCTIONS[name] or not _is_collection(source, how) or len(source) < FEWEST_ITEMS:
            return []
        try:
            tally = self._kept_up(site, source, lambda: Tally(source, how, term_of, is_reversed))
            if name not in RANKINGS:
                return [tally.summary(name)]
        except (NotTallied, TypeError):  # terms of two kinds cannot be ordered
            return []
        keys = None if is_by_name is None else self._keys_for(source, is_by_name)
        return [Ranking(tally, gives_items, name != "sorted", keys)]

    def running(
        self, site: int, how: str, source: Any, term_of: Callable[[Any], list[Any]], start: Any, before: list[Any]
    ) -> list[Any]:
        """The narrowed code's RUNNING: a list of what `RunningTotal.total` gives, or an empty one if it cannot tell."""
        if not _is_collection(source, how):
            return []
        try:
            return [self._kept_up(site, source, lambda: RunningTotal(source, how, term_of)).total(start, before)]
        except NotTallied:
            return []

    def _kept_up(self, site: int, source: Any, make: Callable[[], Kept]) -> Kept:
        """The tally for this place in the code, up to date. Raises NotTallied."""
        node = journal.node_of(source)
        is_first = site not in self._kept
        kept_source, tally = self._kept.get(site, (None, None))
        if node is None or not journal.rooted(node) or (kept_source is source and tally is None):
            raise NotTallied
        self._kept[site] = source, None  # so that one left half-done is not used again
        try:
            if kept_source is not source:
                raise Lost
            tally.catch_up()
        except Lost:
            fuel = meter.left()
            tally = make()
            self.first_fuel += fuel - meter.left() if is_first else 0
        self._kept[site] = source, tally
        return cast(Kept, tally)
