"""A metric over time, in room that does not grow with the run."""

from typing import Any

_POINTS = 240
_MOST_LINES = 6
_HUGE = 1e300  # a whole number can be too large for a float


class _Line:
    def __init__(self) -> None:
        self.points: dict[int, list[Any]] = {}
        self.first: float | None = None
        self.last: float | None = None

    def add(self, slot: int, tick: int, value: float) -> None:
        point = self.points.setdefault(slot, [tick, tick, value, value])
        point[1:] = tick, min(point[2], value), max(point[3], value)
        self.first, self.last = value if self.first is None else self.first, value


class Series:
    """A point is [first tick, last tick, lowest, highest], so that no spike is lost."""

    def __init__(self, last: int) -> None:
        self._ticks_a_point = last // _POINTS + 1
        self._own: dict[str, _Line] = {}
        self._spread = {name: _Line() for name in ("lowest", "mean", "highest")}

    def add(self, tick: int, value: Any) -> None:
        given = value if isinstance(value, dict) else {"": value}
        values = {key: max(-_HUGE, min(found, _HUGE)) for key, found in given.items() if found is not None}
        slot = tick // self._ticks_a_point
        for key, found in values.items():
            if len(self._own) > _MOST_LINES:
                break
            self._own.setdefault(key, _Line()).add(slot, tick, found)
        if numbers := list(values.values()):
            spread = min(numbers), sum(numbers) / len(numbers), max(numbers)
            for line, found in zip(self._spread.values(), spread, strict=True):
                line.add(slot, tick, found)

    def lines(self) -> list[dict[str, Any]]:
        """One for each key of a metric that is a dict, or with many keys, their lowest, mean and highest."""
        lines = self._spread if len(self._own) > _MOST_LINES else self._own
        return [
            {"name": name, "first": line.first, "last": line.last, "points": list(line.points.values())}
            for name, line in lines.items()
        ]
