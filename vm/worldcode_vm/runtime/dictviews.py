"""`keys()`, `values()` and `items()`. CPython's own views would hand out its unordered sets."""

import operator
from collections.abc import Callable, Iterable, Iterator, ValuesView
from typing import Any

from ..exposure import Exposed
from ..loops import watch
from ..state.sets import AnySet, Set
from ..weights import Weighed, weigh


def _as_sets(apply: Callable[[Any, Any], Any], any_iterable: bool, swap: bool = False) -> Callable[..., Any]:
    """An operator of views, which turns both sides into the VM's sets and then applies `apply`."""

    def method(self: "DictView", other: Any) -> Any:
        if self._kind == "values" or not (any_iterable or isinstance(other, AnySet | DictView)):
            return NotImplemented
        return apply(Set(other), Set(self)) if swap else apply(Set(self), Set(other))

    return method


class DictView(Exposed, Weighed):
    """A live view of a dict. `kind` is keys, values or items."""

    __slots__ = ("_kind", "_mapping", "_view")

    def __init__(self, mapping: dict[Any, Any], kind: str) -> None:
        self._mapping, self._kind = mapping, kind
        self._view: ValuesView[Any] = getattr(dict, kind)(mapping)

    def _parts(self) -> Any:
        return self._view

    def _kept_alive(self) -> Any:
        return [self._mapping]

    def __len__(self) -> int:
        return len(self._view)

    def __iter__(self) -> Iterator[Any]:
        return watch(self._mapping, iter(self._view))

    def __reversed__(self) -> Any:
        return watch(self._mapping, reversed(self._parts()))

    def __contains__(self, item: Any) -> bool:
        weigh(self if self._kind == "values" else item)
        return item in self._view

    def isdisjoint(self, other: Iterable[Any], /) -> bool:
        return Set(self).isdisjoint(other)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, DictView) and "values" not in (self._kind, other._kind):
            return weigh(self)._view == other._view
        return _as_sets(operator.eq, False)(self, other)

    __or__, __ror__ = _as_sets(operator.or_, True), _as_sets(operator.or_, True, swap=True)
    __and__, __rand__ = _as_sets(operator.and_, True), _as_sets(operator.and_, True, swap=True)
    __sub__, __rsub__ = _as_sets(operator.sub, True), _as_sets(operator.sub, True, swap=True)
    __xor__, __rxor__ = _as_sets(operator.xor, True), _as_sets(operator.xor, True, swap=True)
    __le__, __lt__ = _as_sets(operator.le, False), _as_sets(operator.lt, False)
    __ge__, __gt__ = _as_sets(operator.ge, False), _as_sets(operator.gt, False)
