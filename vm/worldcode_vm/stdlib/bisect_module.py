"""`bisect`, charged for each comparison. Inserts go through the list's checked method, so they work on state."""

import bisect
from collections import deque
from collections.abc import Callable
from typing import Any

from .. import meter
from ..errors import Misuse
from ..runtime.attributes import attribute
from ..weights import ATOMS, weigh_each


def _searching(native: Callable[..., int]) -> Callable[..., int]:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
        if not isinstance(a, list | tuple | range | str | deque):
            raise Misuse(f"bisect takes a sorted list, not a {type(a).__name__}", "use sorted(...)")
        steps = len(a).bit_length()
        meter.charge(steps // meter.COPIED)
        if type(x) not in ATOMS:
            weigh_each([x], times=steps)  # a comparison walks no more than its smaller side
        return native(a, x, lo, hi, key=key)

    return search


def _inserting(search: Callable[..., int]) -> Callable[..., None]:
    def insort(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
        attribute(a, "insert")(search(a, x if key is None else key(x), lo, hi, key=key), x)

    return insort


_LEFT, _RIGHT = _searching(bisect.bisect_left), _searching(bisect.bisect_right)

MEMBERS: dict[str, object] = {
    "bisect": _RIGHT,
    "bisect_left": _LEFT,
    "bisect_right": _RIGHT,
    "insort": _inserting(_RIGHT),
    "insort_left": _inserting(_LEFT),
    "insort_right": _inserting(_RIGHT),
}
