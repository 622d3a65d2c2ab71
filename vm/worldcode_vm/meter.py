"""Fuel. One unit is a loop step, a call, or a small slice of a bulk operation.

The tank is an `itertools.repeat`, and compiled loops draw from it through `itertools.compress`, so
metering a step runs no Python code at all.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, compress, islice, repeat
from operator import length_hint
from types import GeneratorType
from typing import Any, NoReturn, TypeVar

from .depth import nested_items
from .errors import Halt
from .key_order import disordered, restore_paid_for
from .limits import Limits, how_to_raise
from .loops import watched

T = TypeVar("T")

SCOPE: dict[str, Any] = {}  # The `__builtins__` of every program.
CHARS = 64  # characters per unit
COPIED = 4  # items copied or compared per unit
SHIFTED = 256  # items moved along a list per unit
ELEMENTARY = 10  # units for a logarithm, a power or a sine

limits = Limits()
_ENDLESS = repeat(True, 1 << 62)
tank: Iterator[bool] = _ENDLESS  # one item for each unit that the running call has left
flow: Iterator[bool] = tank  # what loops draw from: the tank, then a halt for lack of fuel
halted: Halt | None = None  # what has ended the running call, if anything
budget = ""  # the name of the limit that filled the tank
spent = 0  # by all calls so far
caches: dict[object, Any] = {}  # the running call's results of each cached function, which save it fuel
pattern_payer: object = None  # the tank of the last call that paid for a pattern, which that call may then reuse


def halt(kind: str, message: str, hint: str = "") -> NoReturn:
    """End the call. It is remembered, so a `finally` that swallows it changes nothing."""
    global halted
    if halted is None:
        halted = Halt(kind, message, hint)
    raise halted


def exceed(limit: str, what: str) -> NoReturn:
    """End the call because `what` is over the limit of this name."""
    halt(
        limit,
        f"{what} is over the limit {limit} = {getattr(limits, limit):,}",
        f"if this is meant, {how_to_raise(limit, limits)}",
    )


def _run_dry() -> NoReturn:
    halt(
        "fuel",
        f"out of fuel: the call took more than {budget} = {getattr(limits, budget):,} steps",
        f"look for a loop that never ends or a huge value, or {how_to_raise(budget, limits)}",
    )


_DRY: Iterator[bool] = iter(_run_dry, None)


def fill(limit: str, amount: int, within: Limits) -> Iterator[bool]:
    """Begin a call with `amount` units, as the limit named `limit` allows, and return its tank."""
    global tank, flow, budget, limits, halted
    if limit is not budget or within is not limits or halted:  # a test is cheaper than three stores
        budget, limits, halted = limit, within, None
    tank = repeat(True, amount)
    flow = SCOPE["_vm_fuel"] = chain(tank, _DRY)
    return tank


def draw_from(new_tank: Iterator[bool]) -> None:
    """Begin another call under the same limit, with this tank."""
    global tank, flow
    tank = new_tank
    flow = SCOPE["_vm_fuel"] = chain(tank, _DRY)
    caches.clear()


def finish(used: int) -> None:
    """End a call. The host's own work between calls, such as loading a snapshot, is bounded by size instead."""
    global tank, flow, spent
    tank = flow = _ENDLESS
    spent += used
    if caches:
        caches.clear()


_Suspended = tuple[Iterator[bool], Iterator[bool], str, Halt | None, dict[object, Any]]


def suspend() -> _Suspended:
    """The running call's meter, for `resume` to put back after an inner call. That one has caches of its own."""
    global caches
    outer, caches = caches, {}
    return tank, flow, budget, halted, outer


def resume(outer: _Suspended) -> None:
    global tank, flow, budget, halted, caches
    tank, flow, budget, halted, caches = outer
    SCOPE["_vm_fuel"] = flow


def charge(units: int) -> None:
    """Take `units` from the tank, or end the call if it has too few."""
    if units > 0:
        if units > length_hint(tank):
            _run_dry()
        if disordered:
            restore_paid_for(units)
        next(tank if units == 1 else islice(tank, units, units), None)


def left() -> int:
    """The units that the running call has left."""
    return length_hint(tank)


@contextmanager
def prepaid(units: int) -> Iterator[None]:
    """The first `units` of what is charged within have been paid already. No code of the program may run within."""
    global tank
    real = tank
    before = left()
    tank = repeat(True, before + units)
    try:
        yield
    finally:
        due = before - left()
        tank = real
        charge(due)


def metered(items: Iterable[T]) -> Iterable[T]:
    """`items`, costing one unit for each that is taken."""
    return items if type(items) is GeneratorType else compress(watched(items), flow)


# Unlike its base, a subclass is freed without recursion, however long a chain it heads.
Relay: Any = type("iterator", (compress,), {"__slots__": ()})
_LAYERS = frozenset({compress, enumerate, filter, map, zip, GeneratorType})


def layered(items: Iterable[T]) -> Iterable[T]:
    """`items`, fit to be wrapped in a C iterator. A tower of those would do unpaid work and overflow the C stack."""
    return nested_items(Relay(items, flow)) if type(items) in _LAYERS else watched(items)


def drain(items: Any) -> list[Any]:
    """A new list of `items`, paid for before it is built wherever the size is known."""
    if type(items) is GeneratorType:  # it pays as it runs
        pass
    elif type(items) is range:
        charge(span(items))
    elif hasattr(items, "__len__"):
        charge(len(items))
    else:
        return list(metered(items))
    return list(items)


def as_it_comes(items: Any) -> Iterable[Any]:
    """The items of a collection or an iterator, paid for.

    Costs what `drain` does, but leaves an iterator lazy, as it may read the container that it feeds.
    """
    return drain(items) if hasattr(items, "__len__") else metered(items)


def span(numbers: Any) -> int:
    """The length of a range, which `len` cannot give past 63 bits."""
    return int(max(0, -((numbers.start - numbers.stop) // numbers.step)))
