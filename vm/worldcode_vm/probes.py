"""Records what a running program does: which code it reaches, and how its comparisons come out.

Probes are compiled in only on request (see `compiler/probes.py`). They cost no fuel and change no result.
"""

import operator
from collections import defaultdict
from collections.abc import Callable
from math import frexp
from typing import Any, NamedTuple

from .runtime.operators import unwrap_searched

OUTCOMES = 32  # for each site; an outcome's number is `site * OUTCOMES + OUTCOMES // 2`, plus or minus a distance
_MIDDLE = OUTCOMES // 2
_FARTHEST = 15
_NUMBERS = (int, float)
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "min": min,
    "max": max,
    "divisor": lambda divisor, zero: divisor,  # it is recorded as if it were compared with 0
}


class Probing(NamedTuple):
    """Which probes to compile into a program."""

    file: str = ""
    lines: frozenset[int] = frozenset()  # the watched lines of that file: all code on them notes that it ran
    feedback: bool = False  # whether every branch and comparison of every module is recorded too


class Site(NamedTuple):
    """A place in the source that can have a probe."""

    file: str
    line: int
    kind: str  # "statement", "expression", "else" for one that is left out, "In", or a key of _OPERATORS
    is_watched: bool


def _distance(gap: float) -> int:
    """The sign and the rough size of a gap between two numbers, from -_FARTHEST to _FARTHEST. Only 0 gives 0."""
    if not gap:
        return 0
    size = min(max(frexp(gap)[1] + 4, 1), _FARTHEST)
    return size if gap > 0 else -size


class Recorder:
    """What the probes of one program have seen. Sites are numbered by their place in `sites`."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.hits: defaultdict[int, int] = defaultdict(int)  # how often each site was reached, since `clear_hits`
        # The operands of the latest comparison with each outcome, and at each site. Their reader clears them.
        self.outcomes: dict[int, tuple[Any, Any]] = {}
        self.operands: dict[int, tuple[Any, Any]] = {}
        self._reached: set[int] = set()

    def clear_hits(self) -> None:
        """Start counting afresh. `unreached` still knows of the earlier hits."""
        self._reached.update(self.hits)
        self.hits.clear()

    def unreached(self) -> list[int]:
        """The watched statements and expressions that have never run."""
        reached = self._reached.union(self.hits)
        return [
            number
            for number, site in enumerate(self.sites)
            if site.is_watched and site.kind in ("statement", "expression") and number not in reached
        ]

    def globals(self) -> dict[str, object]:
        """What probed code calls. These are closures, since they run at nearly every step of a search."""
        hits, outcomes, operands = self.hits, self.outcomes, self.operands
        last_right = None

        def reach(site: int) -> None:
            hits[site] += 1

        def compare(site: int, kind: str, left: Any, right: Any) -> Any:
            nonlocal last_right
            result = _OPERATORS[kind](left, right)
            last_right = right
            if type(left) is int and type(right) is int:
                size = (left - right).bit_length()
                if size > _FARTHEST:
                    size = _FARTHEST
                distance = size if left > right else -size
            elif type(left) in _NUMBERS and type(right) in _NUMBERS:
                distance = _distance(left - right) if -1e300 < left < 1e300 and -1e300 < right < 1e300 else _FARTHEST
            else:
                distance = 1 if result is True else 0
            operands[site] = outcomes[site * OUTCOMES + _MIDDLE + distance] = left, right
            return result

        def contains(site: int, member: Any, container: Any) -> bool:
            result = member in container
            operands[site] = outcomes[site * OUTCOMES + _MIDDLE + result] = member, unwrap_searched(container)
            return result

        return {
            "_vm_hits": hits,
            "_vm_reach": reach,
            "_vm_compare": compare,
            "_vm_contains": contains,
            "_vm_last_right": lambda: last_right,
        }
