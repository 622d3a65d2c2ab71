"""`collections`. These are for working values: state holds plain dicts and lists.

The names that dict and deque have reach programs only through `METHODS`. The others are read natively.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any, Self

from .. import meter
from ..depth import callback
from ..errors import Misuse
from ..loops import key_removed, watch
from ..runtime.attributes import METHODS, VALUES
from ..runtime.builtin_names import total
from ..runtime.dicts import DICT_METHODS, dict_update, fromkeys
from ..runtime.operators import grown
from ..runtime.sequences import TUPLE_METHODS, index_of
from ..runtime.sorts import sort
from ..runtime.standins import stand_in
from ..state.containers import changing
from ..state.hints import Hint
from ..state.named_tuples import namedtuple
from ..state.shapes import Unstorable
from ..weights import any_compound, hashed, hashed_all, is_compound, weigh, weigh_each
from .itertools_module import flatten


class _Mapping(dict[Any, Any]):
    """What defaultdict and OrderedDict share: `|` gives a mapping of the same type."""

    __slots__ = ()

    def _empty(self) -> Self:
        return type(self)()

    def _merged(self, *sources: Any) -> Self:
        """A new mapping of this type with the items of all `sources`."""
        mapping = self._empty()
        for source in sources:
            dict_update(mapping, source)
        return mapping

    def __or__(self, other: Any) -> Any:
        return self._merged(self, other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return self._merged(other, self) if isinstance(other, dict) else NotImplemented


class DefaultDict(_Mapping):
    """What programs know as `collections.defaultdict`."""

    __slots__ = ("default_factory",)

    def __init__(self, default_factory: Any = None, source: Any = (), /, **named: Any) -> None:
        if default_factory is not None and not callable(default_factory):
            raise Misuse("the first argument of defaultdict must be callable or None", "write defaultdict(list)")
        self.default_factory = default_factory
        dict_update(self, source, **named)

    def _empty(self) -> Self:
        return type(self)(self.default_factory)

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        changing(self)
        value = self[key] = callback(self.default_factory)()
        return value


DefaultDict.__name__ = "defaultdict"  # error text and reprs show it


class OrderedDict(_Mapping):
    """What programs know as `collections.OrderedDict`."""

    __slots__ = ()

    def __init__(self, source: Any = (), /, **named: Any) -> None:
        dict_update(self, source, **named)

    def move_to_end(self, key: Any, last: bool = True) -> None:
        value = changing(self)[hashed(key)]
        if key in [next(reversed(self) if last else iter(self))]:  # nothing moves, so a loop over the dict may go on
            if not last:
                hashed_all(list(self)[1:])  # it costs the same
            return
        del self[key]
        key_removed(self)
        rest = {}
        if not last:
            hashed_all(self)
            rest = self.copy()
            self.clear()
        self[key] = value
        self.update(rest)

    def _pop_end(self, last: bool = True) -> tuple[Any, Any]:
        if not self:
            raise KeyError("the dict is empty")
        key = next(reversed(self) if last else iter(self))
        value = changing(self).pop(hashed(key))
        key_removed(self)
        return key, value

    def __eq__(self, other: object) -> Any:
        same = super().__eq__(other)
        return list(self) == list(other) if isinstance(other, OrderedDict) and same else same

    def __ne__(self, other: object) -> bool:
        return not self == other


def _combining(combine: Callable[[Any, Any], Any]) -> Callable[["Counter", Any], Any]:
    """A Counter operator that combines the two counts of each item, and keeps the positive results."""

    def method(self: "Counter", other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        combined = Counter()
        for item, left, right in self._paired_counts(other):
            count = grown(combine(left, right))
            if count > 0:
                combined[item] = count
        return combined

    return method


def _comparing(holds: Callable[[Any, Any], Any], strictly: bool = False) -> Callable[["Counter", Any], Any]:
    """A Counter comparison that is true if `holds` is true of the two counts of every item."""

    def method(self: "Counter", other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        return all(holds(left, right) for _, left, right in self._paired_counts(other)) and not (
            strictly and self == other
        )

    return method


def _hashed_lazily(items: Any) -> Iterable[Any]:
    """Costs what `hashed_all` does, but leaves an iterator lazy, as it may read the Counter that it feeds."""

    def one_by_one() -> Iterator[Any]:
        keys = []
        deposit = 0
        for key in meter.metered(items):
            if is_compound(type(key)):  # hashing it has no bound, so that cannot wait for the bill at the end
                before = meter.left()
                weigh(key)
                deposit += before - meter.left()
            keys.append(key)
            yield key
        if any_compound(keys):
            with meter.prepaid(deposit):
                weigh_each(keys)

    return hashed_all(items) if hasattr(items, "__len__") else one_by_one()


class Counter(dict[Any, Any]):
    """What programs know as `collections.Counter`."""

    __slots__ = ()

    def __init__(self, source: Any = None, /, **named: Any) -> None:
        self._add(source, **named)

    def __missing__(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def _tally(self, sign: int, *sources: Any) -> None:
        """Add the counts in `sources`, or subtract them if `sign` is -1."""
        changing(self)
        for part in sources:
            if isinstance(part, dict) and sign > 0 and not self:
                dict_update(self, part)
            elif isinstance(part, dict):
                for item in hashed_all(part):
                    count = self[item]
                    self[item] = grown(count + part[item] if sign > 0 else count - part[item])
            elif part is not None:
                for item in _hashed_lazily(part):
                    self[item] = self.get(item, 0) + sign

    def _add(self, source: Any = None, /, **named: Any) -> None:
        self._tally(1, source, named)

    def subtract(self, source: Any = None, /, **named: Any) -> None:
        self._tally(-1, source, named)

    def total(self) -> Any:
        return total(self.values())

    def most_common(self, n: int | None = None) -> list[tuple[Any, Any]]:
        ranked = sort(self.items(), key=operator.itemgetter(1), reverse=True)
        return ranked if n is None else ranked[: max(operator.index(n), 0)]

    def elements(self) -> Iterator[Any]:
        return flatten(map(repeat, watch(self, iter(self)), self.values()))

    def _shown_items(self) -> Any:
        """The items in the order that `repr` lists them."""
        try:
            return self.most_common()
        except TypeError:  # the counts cannot be ordered
            return self.items()

    def _in_place(self, result: Any) -> None:
        """Become `result`, for `+=` and its kin."""
        if type(result) is not Counter:
            raise Misuse("a Counter combines in place only with another Counter", "wrap the other in Counter(...)")
        for item in [item for item in changing(self) if item not in result]:
            del self[item]
            key_removed(self)
        self.update(result)

    def _paired_counts(self, other: "Counter") -> list[tuple[Any, Any, Any]]:
        """Each item of either, with both of its counts."""
        meter.charge(len(self) + len(other))
        return [(item, self[item], other[item]) for item in {**weigh(self), **weigh(other)}]

    def __or__(self, other: Any) -> Any:
        return _combining(max)(self, other)

    def __eq__(self, other: object) -> Any:
        return _comparing(operator.eq)(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __pos__(self) -> Any:
        return self + Counter()

    def __neg__(self) -> Any:
        return Counter() - self

    __add__, __sub__, __and__ = _combining(operator.add), _combining(operator.sub), _combining(min)
    __le__, __lt__ = _comparing(operator.le), _comparing(operator.le, strictly=True)
    __ge__, __gt__ = _comparing(operator.ge), _comparing(operator.ge, strictly=True)


def _make_deque(iterable: Any = (), maxlen: int | None = None) -> deque[Any]:
    return deque(meter.drain(iterable), maxlen)


def _deque_remove(queue: deque[Any], item: Any, /) -> None:
    del changing(queue)[index_of(queue, item)]


def _deque_insert(queue: deque[Any], index: int, item: Any, /) -> None:
    meter.charge(len(queue) // meter.CHARS)
    changing(queue).insert(index, item)


def _deque_rotate(queue: deque[Any], n: int = 1, /) -> None:
    meter.charge(min(abs(n), len(queue)) // meter.CHARS)
    changing(queue).rotate(n)


def _charged_by_length(method: Callable[[deque[Any]], None]) -> Callable[[deque[Any]], None]:
    def charged(queue: deque[Any], /) -> None:
        meter.charge(len(queue) // meter.COPIED)
        method(changing(queue))

    return charged


METHODS[DefaultDict] = {**DICT_METHODS, "copy": lambda mapping, /: mapping._merged(mapping)}
VALUES[DefaultDict] = ("default_factory",)
METHODS[OrderedDict] = {**METHODS[DefaultDict], "move_to_end": OrderedDict.move_to_end, "popitem": OrderedDict._pop_end}
METHODS[Counter] = {
    **DICT_METHODS,
    **{name: getattr(Counter, name) for name in ("elements", "most_common", "subtract", "total")},
    "copy": lambda counter, /: Counter(counter),
    "update": Counter._add,
}
METHODS[deque] = {
    **TUPLE_METHODS,
    "append": lambda queue, item, /: changing(queue).append(item),
    "appendleft": lambda queue, item, /: changing(queue).appendleft(item),
    "clear": _charged_by_length(deque.clear),
    "copy": lambda queue, /: _make_deque(queue, queue.maxlen),
    "extend": lambda queue, items, /: changing(queue).extend(meter.as_it_comes(items)),
    "extendleft": lambda queue, items, /: changing(queue).extendleft(meter.as_it_comes(items)),
    "insert": _deque_insert,
    "pop": lambda queue, /: changing(queue).pop(),
    "popleft": lambda queue, /: changing(queue).popleft(),
    "remove": _deque_remove,
    "reverse": _charged_by_length(deque.reverse),
    "rotate": _deque_rotate,
}
VALUES[deque] = ("maxlen",)


def _unstorable_type(real: type, make: Callable[..., Any], stored_as: str, **statics: Any) -> object:
    """The class that programs see for `real`. Used for a field, it says to declare a `stored_as`."""
    shape = Unstorable(real.__name__, f"{real.__name__} cannot be stored; declare a {stored_as}")
    return stand_in(real, make, shape, lambda *_: Hint(shape), **statics)


MEMBERS: dict[str, object] = {
    "Counter": _unstorable_type(Counter, Counter, "dict"),
    "OrderedDict": _unstorable_type(
        OrderedDict, OrderedDict, "dict", fromkeys=lambda *args: OrderedDict(fromkeys(*args))
    ),
    "defaultdict": _unstorable_type(DefaultDict, DefaultDict, "dict"),
    "deque": _unstorable_type(deque, _make_deque, "list"),
    "namedtuple": namedtuple,
}
