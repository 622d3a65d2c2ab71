"""Makes a loop over a dict or set fail at its next step once a key has been removed.

CPython notices only a change of size. If one key is removed and another added, what the loop meets next depends on the
gaps that earlier removals left in the dict's table. Those are not state: a resumed run starts without them.

Loops keep CPython's own iterators, so a step costs nothing extra. Such an iterator fails for good once it has seen a
wrong size. So each one is noted when a loop starts, and a removal shows it a wrong size at once.
"""

from collections.abc import Iterator
from contextlib import suppress
from sys import getrefcount
from typing import Any, TypeVar

from .key_order import disordered, in_order

T = TypeVar("T")
_Loop = tuple[Iterator[Any], int]  # with the size that the dict had when it started

_SWEEP_EVERY = 64  # loops started
_loops: dict[int, list[_Loop]] = {}  # by the dict's id
_until_sweep = _SWEEP_EVERY


def watch(mapping: dict[Any, Any], iterator: Iterator[T]) -> Iterator[T]:
    """Note that `iterator`, which is new, runs over `mapping`. Returns the iterator to use."""
    if disordered and id(mapping) in disordered:
        return in_order(mapping, iterator, _note)
    return _note(mapping, iterator)


def _note(mapping: dict[Any, Any], iterator: Iterator[T]) -> Iterator[T]:
    global _until_sweep
    _until_sweep -= 1
    if not _until_sweep:
        _sweep()
    _loops.setdefault(id(mapping), []).append((iterator, len(mapping)))
    return iterator


def watched(iterable: Any) -> Any:
    """`iterable`, with a loop over it noted if it is a dict. Sets and views call `watch` in their own `__iter__`."""
    return watch(iterable, iter(iterable)) if isinstance(iterable, dict) else iterable


def watched_in_reverse(sequence: Any, /) -> Iterator[Any]:
    """The built-in `reversed`."""
    return watch(sequence, reversed(sequence)) if isinstance(sequence, dict) else reversed(sequence)


def key_removed(mapping: dict[Any, Any]) -> None:
    """Make each unfinished loop over `mapping` fail if it goes on. Call it straight after every removal."""
    for loop in _loops.pop(id(mapping), ()):
        if _references(loop) <= _UNUSED:  # it was dropped, as after `next(iter(queue))`
            continue
        iterator, size = loop
        # If the loop added a key first, the size is right again, so one more key steps out for a moment.
        hidden = [dict.popitem(mapping)] if mapping and len(mapping) == size else []
        with suppress(RuntimeError):
            next(iterator, None)
        dict.update(mapping, hidden)


def _references(loop: _Loop) -> int:
    return getrefcount(loop[0])


_UNUSED = _references((iter({}), 0))


def _sweep() -> None:
    """Forget the iterators that nothing else holds. They take no weak references, and keep their dicts alive."""
    global _until_sweep
    _until_sweep = _SWEEP_EVERY
    for identity, loops in list(_loops.items()):
        loops[:] = [loop for loop in loops if _references(loop) > _UNUSED]
        _until_sweep += len(loops)
        if not loops:
            del _loops[identity]
