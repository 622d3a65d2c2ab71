"""Many calls of one kind, made far more cheaply than one by one. Each has its own fuel, and is undone alone."""

from functools import lru_cache
from itertools import repeat
from typing import Any

from . import meter
from .state import journal
from .state.journal import entries, extra_places, mode, nested

MOST_REWOUND = 50_000_000  # units; a tank that can be wound back takes a byte for each


@lru_cache(maxsize=2)
def _units(amount: int) -> bytes:
    return b"\1" * amount


def end_moves() -> None:
    """At the end of a call, give each value that it moved one place. A call that only reads has moved only its own."""
    if mode.writable:
        journal.settle()
    else:
        journal.forget_places()


class Series:
    """What `Machine.call_series` hands to the host's function, which calls `next_call` after each of its calls."""

    __slots__ = ("_amount", "_is_rewindable", "_tank", "fuel_used", "mark")

    def __init__(self, amount: int) -> None:
        self._amount = amount  # of fuel for each call
        self._is_rewindable = amount <= MOST_REWOUND
        self.fuel_used = 0  # by the calls that have ended
        self.mark = len(entries)  # where the journal stood when the running call began
        self._new_tank()

    def _new_tank(self) -> None:
        # An iterator over bytes can be wound back, which is cheaper than a new `repeat`.
        tank: Any = iter(_units(self._amount)) if self._is_rewindable else repeat(True, self._amount)
        self._tank = tank
        meter.draw_from(tank)

    def next_call(self) -> None:
        """End the running call as `Machine.call` would, and begin another."""
        if meter.halted is not None:
            raise meter.halted
        if extra_places or nested:
            end_moves()
        self.mark = len(entries)
        self.fuel_used += self._amount - self._tank.__length_hint__()
        if self._is_rewindable and not meter.caches and meter.pattern_payer is not self._tank:
            self._tank.__setstate__(0)
        else:
            self._new_tank()
