"""The slow halves of the guards that the compiler puts round operators.

A guard tests one operand inline, and calls here unless that is a plain number. What comes back is the
operand itself, paid for, or a wrapper whose operator method does the checking.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from .. import floats, meter
from ..errors import Misuse
from ..loops import key_removed
from ..state.containers import changing, splice, writer
from ..state.iterator_input import extend
from ..state.plain_classes import PlainType
from ..state.records import RecordType
from ..state.sets import AnySet, Set
from ..weights import ATOMS, NUMBERS, is_weighed_as_tuple, weigh, weigh_each
from . import record_search
from .dicts import dict_update
from .special_methods import Operand, own_method, unwrapped
from .text import percent_format

_SEQUENCES = frozenset({str, list, tuple, deque})
_OF_INSTANCES = (RecordType, PlainType)
_BY_VALUE = frozenset({int, float, str, tuple, range})


def _charge_size(kind: type, length: int) -> None:
    if length >= meter.COPIED:
        meter.charge(length // (meter.CHARS if kind is str else meter.COPIED))


def _charge_bits(bits: int) -> None:
    """Charge for making an int of this many bits, or halt if that is over the limit."""
    if bits > meter.limits.integer_bits:
        meter.exceed("integer_bits", "the size of an integer")
    meter.charge((bits // 512) ** 2)


def grown(value: Any) -> Any:
    """Pay for a result that is no larger than its operands together, which were paid for in their turn."""
    kind = type(value)
    if kind is int:
        if value.bit_length() > 511:
            _charge_bits(value.bit_length())
    elif kind in _SEQUENCES or kind is dict:
        _charge_size(kind, len(value))
    return value


class _Repeated(Operand):
    """A sequence on either side of `*`."""

    __slots__ = ()

    def __mul__(self, times: Any) -> Any:
        return _product(self.value, unwrapped(times))

    def __rmul__(self, times: Any) -> Any:
        if type(type(self.value)) is not type and own_method(type(self.value), "__rmul__"):
            return self.value.__rmul__(times)
        return _repeat(self.value, times)


def _product(sequence: Any, times: Any) -> Any:
    """`sequence * times`, where a named tuple on the left, or any class on the right, may have its own meaning."""
    is_own = type(type(sequence)) is not type and own_method(type(sequence), "__mul__")
    if is_own and (product := sequence.__mul__(times)) is not NotImplemented:
        return product
    if type(times) is not int and own_method(type(times), "__rmul__"):
        return times.__rmul__(sequence)
    return NotImplemented if is_own else _repeat(sequence, times)


def _repeat(sequence: Any, times: Any) -> Any:
    if not isinstance(times, int):
        raise TypeError(f"a {type(sequence).__name__} can only be multiplied by an int")
    length = len(sequence) * times
    meter.charge(length // meter.CHARS if isinstance(sequence, str) else length // 2)
    return tuple.__mul__(sequence, times) if isinstance(sequence, tuple) else sequence * times


def factor(value: Any) -> Any:
    """An operand of `*`, wrapped if it would be repeated."""
    return _Repeated(value) if isinstance(value, (str, list, tuple, deque)) else value


class _Template(Operand):
    """A str on the left of `%`."""

    __slots__ = ()

    def __mod__(self, values: Any) -> str:
        return percent_format(self.value, values)


def dividend(value: Any) -> Any:
    """The left operand of `%`, wrapped if it is a format."""
    return _Template(value) if isinstance(value, str) else value


class _Searched(Operand):
    """The right side of `in`, when the search is linear."""

    __slots__ = ()

    def __contains__(self, item: Any) -> bool:
        within = self.value
        if type(within) is list or type(within) is tuple:  # first, as to test for an Iterator is slow
            charge_scan(within, item)
            if type(type(item)) is RecordType:
                index = record_search.position(within, item, 0, len(within))
                return item in within if index is None else index >= 0
        elif isinstance(within, str):
            charge_search(within, item)
        elif type(within) is range:
            return item in within if type(item) in (int, bool) else item in meter.metered(within)
        elif isinstance(within, Iterator):
            return any(weigh(item) == other for other in meter.metered(within))
        else:
            charge_scan(within, item)
        return item in within


def charge_search(text: str, part: Any) -> None:
    """Pay for looking for `part` in `text`."""
    # CPython's search is linear for long needles, and at worst a hundred compares a character for short ones.
    meter.charge(len(text) * (1 + min(len(part), 100) // 8) // (meter.CHARS * meter.COPIED))


def charge_scan(items: Any, item: Any) -> None:
    """Pay for comparing `item` with each of `items`."""
    if type(item) in ATOMS or (type(item) is str and len(item) < meter.CHARS):
        meter.charge(len(items) // meter.COPIED)
    elif isinstance(item, (str, list, tuple, dict, deque)) or is_weighed_as_tuple(item):
        weigh_each(items)
    else:
        meter.charge(len(items))


def searched(within: Any) -> Any:
    """The right operand of `in`, wrapped if the search must be paid for."""
    if type(within) is Set:
        return within._data
    if isinstance(within, (str, list, tuple, deque, range, Iterator)):
        return _Searched(within)
    return within


def unwrap_searched(within: Any) -> Any:
    """What `searched` was given; for a set, a dict with its members as keys."""
    return within.value if type(within) is _Searched else within


def same(left: Any, right: Any) -> bool:
    """`is`. Whether two equal numbers or strings are one object depends on how they were made, so equal ones are."""
    kind = type(left)
    if kind in _BY_VALUE or isinstance(left, tuple) or (type(kind) is RecordType and left._vm_is_value):
        return kind is type(right) and bool(weigh(left) == right)
    return left is right


def power(base: Any, exp: Any, mod: Any = None) -> Any:
    """`**` and the built-in `pow`."""
    if type(exp) is int and exp == 2 and mod is None and type(base) in NUMBERS and -1e75 < base < 1e75:
        return base * base  # too small to overflow or to be charged for
    if not (isinstance(base, (int, float)) and isinstance(exp, (int, float))):
        if mod is None and (own_method(type(base), "__pow__") or own_method(type(exp), "__rpow__")):
            return base**exp
        raise TypeError("** takes two numbers")
    if mod is not None:
        size = int(mod).bit_length()
        steps = int(exp).bit_length()
        if exp < 0:  # a negative power is an inverse first
            steps += size
        meter.charge(steps * (1 + size // 256) ** 2 // 8)
        grown(base)
        return pow(base, exp, mod)
    if type(base) is float or type(exp) is float or exp < 0:
        if exp != 2 and exp != 0.5:  # which are a product and a square root
            meter.charge(meter.ELEMENTARY)
        return floats.power(float(base), float(exp))
    if exp > 2 and abs(base) > 1:
        _charge_bits((int(abs(base)).bit_length() - 1) * int(exp))
    return grown(base**exp)


def shift(value: Any, by: Any) -> Any:
    """`<<`."""
    if isinstance(by, int) and by > 256 and value:
        _charge_bits(by)
    return grown(value << by)


def _add_to(target: Any, other: Any) -> Any:
    if type(target) is list:
        extend(target, other)
        return target
    if type(target) is not deque:
        return _in_place(target, other, "", operator.add)
    changing(target).extend(meter.as_it_comes(other))
    return target


def _multiply(target: Any, times: Any) -> Any:
    product = factor(target) * factor(times)
    if type(target) is deque:
        raise Misuse("a deque cannot be multiplied in place", "assign the product instead")
    if type(target) is not list:
        return product
    splice(target, 0, len(target), product)
    return target


def _in_place(target: Any, other: Any, method: str, otherwise: Callable[[Any, Any], Any]) -> Any:
    """An augmented assignment to a set or dict. `method` is the set's for it, and `otherwise` the plain operator."""
    if type(target) is Set and isinstance(other, AnySet) and hasattr(target, method):
        getattr(target, method)(other)
    elif isinstance(target, dict) and hasattr(target, "_in_place"):
        target._in_place(otherwise(target, other))
    elif isinstance(target, dict) and method == "update":
        dict_update(target, other)
    else:
        return otherwise(target, other)
    return target


class _Updated(Operand):
    """The left side of `+=` and its kin, when that is a mutable container."""

    __slots__ = ()

    def __add__(self, other: Any) -> Any:
        return _add_to(self.value, other)

    def __mul__(self, other: Any) -> Any:
        return _multiply(self.value, unwrapped(other))

    def __sub__(self, other: Any) -> Any:
        return _in_place(self.value, other, "difference_update", operator.sub)

    def __or__(self, other: Any) -> Any:
        return _in_place(self.value, other, "update", operator.or_)

    def __and__(self, other: Any) -> Any:
        return _in_place(self.value, other, "intersection_update", operator.and_)

    def __xor__(self, other: Any) -> Any:
        return _in_place(self.value, other, "symmetric_difference_update", operator.xor)


def _augmented(name: str) -> Callable[[Operand, Any], Any]:
    """An operator of `_UpdatedInstance`. If the class has no answer of its own, it is the plain operator."""
    in_place, plain = f"__i{name}__", getattr(operator, f"__{name}__")

    def method(self: Operand, other: Any) -> Any:
        if own_method(type(self.value), in_place):
            answer = getattr(self.value, in_place)(other)
            if answer is not NotImplemented:
                return answer
        return plain(self.value, other)

    return method


class _UpdatedInstance(Operand):
    """The left side of `+=` and its kin, when that is of a class which has `__iadd__` and the like."""

    __slots__ = ()
    __add__, __sub__, __mul__ = map(_augmented, ("add", "sub", "mul"))
    __truediv__, __floordiv__, __mod__ = map(_augmented, ("truediv", "floordiv", "mod"))
    __and__, __or__, __xor__, __rshift__ = map(_augmented, ("and", "or", "xor", "rshift"))


def updated(target: Any) -> Any:
    """The left operand of `+=` and its kin, wrapped if it would be changed in place."""
    if type(type(target)) in _OF_INSTANCES:
        return _UpdatedInstance(target) if hasattr(type(target), "_vm_updates_in_place") else target
    return _Updated(target) if isinstance(target, (list, dict, Set, deque)) else target


def updated_factor(target: Any) -> Any:
    """The left operand of `*=`."""
    return factor(updated(target))


def regrown(value: Any) -> Any:
    """`grown`, after `+=`: a container that grew in place has paid for just what was added."""
    return value if isinstance(value, (list, dict, deque)) else grown(value)


class Indexed(Operand):
    """The target of `items[key] = ...`, looked up in the journal only once the key is known."""

    __slots__ = ()

    def __setitem__(self, key: Any, value: Any) -> None:
        writer(self.value)[key] = value


class Sliced(Operand):
    """The target of `items[a:b] = ...` or of `del items[key]`."""

    __slots__ = ()

    def __setitem__(self, where: slice, new: Any) -> None:
        items = self.value
        if type(items) is not list:
            raise TypeError(f"a {type(items).__name__} cannot be assigned a slice")
        new = meter.drain(new)
        start, stop, step = where.indices(len(items))
        if step == 1:
            return splice(items, start, max(start, stop), new)
        edited = meter.drain(items)
        edited[where] = new
        splice(items, 0, len(items), edited)

    def __delitem__(self, where: Any) -> None:
        items = self.value
        if type(items) is not list:
            if type(items) is deque:
                meter.charge(len(items) // meter.SHIFTED)
            is_present = type(items) is dict or (
                isinstance(items, dict) and where in items
            )  # a Counter lets a miss pass
            del writer(items)[where]
            if is_present:
                key_removed(items)
        elif type(where) is not slice:
            start = range(len(items))[where]
            splice(items, start, start + 1, [])
        elif where.step in (None, 1):
            self[where] = []
        else:
            edited = meter.drain(items)
            del edited[where]
            splice(items, 0, len(items), edited)


def spread_mapping(mapping: Any) -> Any:
    """The operand of `**`."""
    if not isinstance(mapping, dict):
        raise Misuse(f"** takes a dict, not a {type(mapping).__name__}")
    meter.charge(len(mapping))
    return mapping
