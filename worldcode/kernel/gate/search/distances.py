"""Measures how near a tick came to the boundaries that the search has not yet crossed.

A boundary is a comparison of numbers that has not come out every way, such as an invariant's `debt <= LIMIT`, or a
bound of a field. The search climbs toward each from the state that came nearest.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from worldcode_vm.probes import OUTCOMES, Recorder
from worldcode_vm.state.records import SECRET_SLOTS, Record

from .arguments import LARGEST

_BELOW, _EQUAL, _ABOVE = 1, 2, 4
_NUMBERS = (int, float)
_CHANGED_FIELD, _OTHER_FIELD = 3, 1  # the weight of a bound, by whether the changed code mentions its field


class Boundary(NamedTuple):
    """A comparison by its site, or a bound of a field."""

    site: int | None
    field: str  # or "" for a comparison
    bound: float
    weight: int  # how much it matters


class Distances:
    """Knows which ways each comparison has come out so far."""

    def __init__(self, recorder: Recorder, site_weights: list[int], changed_fields: Collection[str]) -> None:
        self.crossed: set[int] = set()  # the sites that are no longer of interest
        self._recorder = recorder
        self._changed_fields = changed_fields
        self._sides: dict[int, int] = {}
        self._bounds: dict[tuple[type, str], list[Boundary]] = {}
        self._comparisons = [
            Boundary(number, "", 0, 1 if site.kind in ("min", "max") else weight)
            for number, (site, weight) in enumerate(zip(recorder.sites, site_weights, strict=True))
        ]

    def measure(self, writes: Iterable[tuple[Any, Any, Any]]) -> dict[Boundary, float]:
        """The least gap to each boundary, in the recorder's comparisons and in these entries of the journal."""
        gaps: list[tuple[Boundary, float]] = []
        for outcome, (left, right) in self._recorder.outcomes.items():
            site = outcome // OUTCOMES
            if site not in self.crossed and (gap := self._gap(site, left, right)) is not None:
                gaps.append((self._comparisons[site], gap))
        for node, slot, _ in writes:
            if type(slot) is str and isinstance(node, Record) and (boundaries := self._bounds_of(node, slot)):
                value = getattr(node, slot)
                if value is not None and abs(value) < LARGEST:
                    gaps += [(boundary, abs(value - boundary.bound)) for boundary in boundaries]
        least: dict[Boundary, float] = {}
        for boundary, gap in gaps:
            if gap < least.get(boundary, LARGEST):
                least[boundary] = gap
        return least

    def _gap(self, site: int, left: Any, right: Any) -> float | None:
        """The gap between the sides of a comparison, unless nothing more is to be had from it."""
        kind = self._recorder.sites[site].kind
        if kind == "In" or type(left) not in _NUMBERS or type(right) not in _NUMBERS:
            if left is not None and right is not None:
                self.crossed.add(site)
            return None
        if not (abs(left) < LARGEST and abs(right) < LARGEST):
            return None
        side = _EQUAL if left == right else _BELOW if left < right else _ABOVE
        sides = self._sides[site] = self._sides.get(site, 0) | side
        if kind in ("Eq", "NotEq"):
            if sides & _EQUAL:
                self.crossed.add(site)  # if it is always equal, as a sum that is conserved, there is no slope to climb
        elif sides & _BELOW and sides & _ABOVE and (sides & _EQUAL or float in (type(left), type(right))):
            self.crossed.add(site)
        gap: float = abs(left - right)
        return None if site in self.crossed else gap

    def _bounds_of(self, record: Record, slot: str) -> list[Boundary]:
        """The bounds of a numeric field."""
        key = type(record), slot
        if key not in self._bounds:
            field = record._vm_fields[SECRET_SLOTS.get(slot, slot)]
            shape = field.shape.required()
            weight = _CHANGED_FIELD if field.name in self._changed_fields else _OTHER_FIELD
            limits = [shape.bounds[name] for name in ("ge", "gt", "le", "lt") if name in shape.bounds]
            self._bounds[key] = [Boundary(None, field.name, limit, weight) for limit in limits]
        return self._bounds[key]
