"""The VM's `set` and `frozenset`. They iterate in insertion order, where CPython's follow a hash that varies."""

from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import Any, Self

from .. import meter
from ..exposure import Exposed
from ..loops import key_removed, watch
from ..weights import Weighed, hashed, hashed_all
from .iterator_input import feed_set
from .journal import nodes


class AnySet(Exposed, Weighed):
    """What `set` and `frozenset` share. The members are the keys of a dict, which keeps their order."""

    __slots__ = ("_data",)

    def __init__(self, items: Iterable[Any] = (), /) -> None:
        self._data: dict[Any, None] = dict.fromkeys(hashed_all(items))

    def _parts(self) -> Any:
        return self._data

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Any]:
        return watch(self._data, iter(self._data))

    def __contains__(self, item: Any) -> bool:
        return item in self._data

    def copy(self) -> Self:
        return type(self)(self)

    def union(self, *others: Iterable[Any]) -> Self:
        parts: list[Iterable[Any]] = [self, *others]
        return type(self)([item for part in parts for item in meter.drain(part)])

    def _filtered(self, others: tuple[Iterable[Any], ...], if_present: bool) -> Self:
        """The members that are in all of `others` if `if_present`, or else those that are in none."""
        items = hashed_all(self)
        for other in others:
            other_members = (
                _members(other) if hasattr(other, "__len__") or not if_present else _met_in(other, set(items))
            )
            meter.charge(len(items))
            items = list((filter if if_present else filterfalse)(other_members.__contains__, items))
        return type(self)(items)

    def intersection(self, *others: Iterable[Any]) -> Self:
        return self._filtered(others, True)

    def difference(self, *others: Iterable[Any]) -> Self:
        return self._filtered(others, False)

    def symmetric_difference(self, other: Iterable[Any], /) -> Self:
        theirs = Set(other)
        return self.difference(theirs).union(theirs.difference(self))

    def issubset(self, other: Iterable[Any], /) -> bool:
        return not self.difference(other)

    def issuperset(self, other: Iterable[Any], /) -> bool:
        return all(item in self._data for item in _hashed_lazily(other))

    def isdisjoint(self, other: Iterable[Any], /) -> bool:
        return not any(item in self._data for item in _hashed_lazily(other))

    def _if_set(self, method: Callable[[Any], Any], other: object) -> Any:
        """`method(other)`, for an operator, which takes only sets."""
        return method(other) if isinstance(other, AnySet) else NotImplemented

    def __or__(self, other: object) -> Any:
        return self._if_set(self.union, other)

    def __and__(self, other: object) -> Any:
        return self._if_set(self.intersection, other)

    def __sub__(self, other: object) -> Any:
        return self._if_set(self.difference, other)

    def __xor__(self, other: object) -> Any:
        return self._if_set(self.symmetric_difference, other)

    def __le__(self, other: object) -> Any:
        return self._if_set(self.issubset, other)

    def __ge__(self, other: object) -> Any:
        return self._if_set(self.issuperset, other)

    def __lt__(self, other: object) -> Any:
        return self._if_set(lambda them: len(self) < len(them) and self.issubset(them), other)

    def __gt__(self, other: object) -> Any:
        return self._if_set(lambda them: len(self) > len(them) and self.issuperset(them), other)

    def __eq__(self, other: object) -> Any:
        return self._if_set(lambda them: len(self) == len(them) and self.issubset(them), other)


class FrozenSet(AnySet):
    """What programs know as `frozenset`."""

    __slots__ = ("_hash",)

    def __init__(self, items: Iterable[Any] = (), /) -> None:
        super().__init__(items)
        self._hash = hash(frozenset(self._data))  # taken while it is being paid for

    def __hash__(self) -> int:
        return self._hash


class Set(AnySet):
    """What programs know as `set`. One that is in the state is changed through its node."""

    __slots__ = ()

    def add(self, item: Any, /) -> None:
        if hashed(item) not in self._data:
            if id(self) in nodes:
                nodes[id(self)].add(item, None)
            else:
                self._data[item] = None

    def remove(self, item: Any, /) -> None:
        if id(self) in nodes:
            nodes[id(self)].remove(hashed(item))
        else:
            del self._data[hashed(item)]
        key_removed(self._data)

    def discard(self, item: Any, /) -> None:
        if hashed(item) in self._data:
            self.remove(item)

    def pop(self) -> Any:
        if not self._data:
            raise KeyError("pop from an empty set")
        member = nodes.get(id(self), self._data).popitem()[0]
        key_removed(self._data)
        return member

    def clear(self) -> None:
        self.difference_update(self)

    def update(self, *others: Iterable[Any]) -> None:
        for other in others:
            feed_set(self, other, self.add)

    def difference_update(self, *others: Iterable[Any]) -> None:
        for other in others:
            feed_set(self, other, self.discard)

    def intersection_update(self, *others: Iterable[Any]) -> None:
        self.difference_update(self.difference(self.intersection(*others)))

    def symmetric_difference_update(self, other: Iterable[Any], /) -> None:
        theirs = Set(other)
        new = theirs.difference(self)
        self.difference_update(theirs)
        self.update(new)


def _hashed_lazily(items: Iterable[Any]) -> Iterable[Any]:
    """Like `hashed_all`, but an iterator keeps the items that are not asked for."""
    return hashed_all(items) if hasattr(items, "__len__") else map(hashed, meter.metered(items))


def _met_in(iterator: Iterable[Any], sought: set[Any]) -> dict[Any, None]:
    """Those of `sought` that the iterator gives. As in CPython, it is read only until all have come."""
    met: dict[Any, None] = {}
    for item in _hashed_lazily(iterator):
        if item in sought:
            met[item] = None
            if len(met) == len(sought):
                break
    return met


def _members(items: Iterable[Any]) -> dict[Any, None]:
    return (items if isinstance(items, AnySet) else Set(items))._data


# Error text and reprs show these names.
Set.__name__, FrozenSet.__name__ = "set", "frozenset"
