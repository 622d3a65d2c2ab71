"""Metrics over ticks, as charts. A long run is sampled, so a chart costs the same at any length."""

import sys
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Link
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..history import reading
from .memo import Memo
from .wording import legible

_POINTS, _MOST_KEYS, _MOST_CHARTS = 300, 8, 48

Point = dict[str, dict[str, float | None]]  # by metric, then by line; a plain metric has the one line ""


def _drawable(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) <= sys.float_info.max else None


def point(metrics: dict[str, Any]) -> Point:
    """A dict with too many keys for a line each gives its range and its mean."""
    lines: Point = {}
    for name, value in metrics.items():
        parts = {key: _drawable(part) for key, part in (value if isinstance(value, dict) else {"": value}).items()}
        if len(parts) > _MOST_KEYS:
            numbers = [part for part in parts.values() if part is not None]
            mean = _drawable(sum(part / len(numbers) for part in numbers)) if numbers else None
            parts = {"highest": max(numbers, default=None), "mean": mean, "lowest": min(numbers, default=None)}
        lines[name] = parts
    return lines


def charts(arms: dict[str, dict[int, Point]], colours: dict[str, int]) -> dict[str, Any]:
    """What the script draws: for each metric and each of its keys, one line an arm."""
    ticks = sorted({tick for points in arms.values() for tick in points})
    keys: dict[str, dict[str, None]] = {}
    for points in arms.values():
        for found in points.values():
            for metric, parts in found.items():
                keys.setdefault(metric, {}).update(dict.fromkeys(parts))

    def line(points: dict[int, Point], metric: str, key: str) -> list[float | None]:
        return [points[tick].get(metric, {}).get(key) if tick in points else None for tick in ticks]

    drawn = []
    for metric in list(keys)[:_MOST_CHARTS]:
        named = [key for key in keys[metric] if key][: _MOST_KEYS + 3] or [""]
        lines = [
            {"key": legible(key), "values": [line(points, metric, key) for points in arms.values()]} for key in named
        ]
        drawn.append({"title": legible(metric), "lines": lines, "more": len(keys[metric].keys() - {"", *named})})
    return {
        "ticks": ticks,
        "arms": [{"name": legible(name), "colour": colours[name]} for name in arms],
        "charts": drawn,
        "more": len(keys) - len(drawn),
    }


def stride(first: int, last: int) -> int:
    """A power of two, so that a growing run keeps the samples that it has."""
    return 1 << (max(0, last - first - 1) // _POINTS).bit_length()


class Series:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._samples: Memo[tuple[str, Point]] = Memo(20_000)
        self._links: Memo[Link] = Memo(20_000)

    def sampled(self, head: str, ticks: list[int]) -> dict[int, Point]:
        """Those of the rising `ticks` that the history up to `head` has."""
        last, here, points = commits.link(self._store, head).tick, head, {}
        for tick in reversed(ticks):
            if tick <= last:
                here, points[tick] = self._sample(here, tick)
        return points

    def _link(self, name: str) -> Link:
        return self._links.get(name, lambda: commits.link(self._store, name))

    def _at_tick(self, name: str, tick: int) -> str:
        """As `refs.at_tick`, but neighbouring samples share most of their way, so that is remembered."""
        here = self._link(name)
        while here.parent is not None:
            above = far if (far := self._link(here.jump)).tick >= tick else self._link(here.parent)
            if above.tick < tick:
                break
            if above.height >= here.height:
                raise Damaged("the index of commits is damaged")
            here = above
        return here.id

    def _sample(self, descendant: str, tick: int) -> tuple[str, Point]:
        def read() -> tuple[str, Point]:
            name = self._at_tick(descendant, tick)
            return name, point(reading.section(self._store, commits.read(self._store, name), "metrics", {}))

        return self._samples.get((descendant, tick), read)
