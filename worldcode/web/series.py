"""Metrics over ticks, as charts. A long run is sampled, so a chart costs the same at any length."""

from statistics import fmean
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Link
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..history import reader
from ..history.cache import Memo
from ..protocol.metrics import LARGEST
from ..text.invisible import printable

_POINTS, _MOST_KEYS, _MOST_CHARTS = 300, 8, 48


class Lines(dict[str, float | None]):
    """One metric at one tick, by line. A plain metric has the one line ""."""

    is_spread = False  # the lines are the highest, mean and lowest of its keys
    is_too_large = False  # some value could not be drawn


Point = dict[str, Lines]  # by metric


def _spread(lines: Lines) -> Lines:
    if lines.is_spread:
        return lines
    numbers = [] if lines.is_too_large else [value for value in lines.values() if value is not None]
    mean = fmean(numbers) if numbers else None
    spread = Lines(highest=max(numbers, default=None), mean=mean, lowest=min(numbers, default=None))
    spread.is_spread, spread.is_too_large = True, lines.is_too_large
    return spread


def point(metrics: dict[str, Any]) -> Point:
    """A dict with too many keys for a line each gives its range and its mean."""
    drawn: Point = {}
    for name, value in metrics.items():
        lines = Lines()
        for key, number in (value if isinstance(value, dict) else {"": value}).items():
            is_too_large = number is not None and abs(number) > LARGEST
            lines[key] = None if number is None or is_too_large else float(number)
            lines.is_too_large |= is_too_large
        drawn[name] = _spread(lines) if len(lines) > _MOST_KEYS else lines
    return drawn


def _chart(metric: str, arms: list[dict[int, Point]], ticks: list[int]) -> dict[str, Any]:
    """Whether keys have their own lines is decided once, over all ticks and arms, so that a line means one thing."""
    by_arm = [[points.get(tick, {}).get(metric, Lines()) for tick in ticks] for points in arms]
    every = [lines for own in by_arm for lines in own]
    keys = list(dict.fromkeys(key for lines in every for key, value in lines.items() if key or value is not None))
    notes = []
    if len(keys) > _MOST_KEYS or any(lines.is_spread for lines in every):
        by_arm, keys = [list(map(_spread, own)) for own in by_arm], ["highest", "mean", "lowest"]
        notes.append("of the keys that each tick has")
    elif any(0 < len(lines) < len(keys) for lines in every):
        notes.append("a line breaks where its key is absent")
    if any(lines.is_too_large for lines in every):
        notes.append("values past 1e300 are not drawn")
    drawn = [
        {"key": printable(key), "values": [[lines.get(key) for lines in own] for own in by_arm]} for key in keys or [""]
    ]
    return {"title": printable(metric), "lines": drawn, "notes": notes}


def charts(arms: dict[str, dict[int, Point]], colours: dict[str, int]) -> dict[str, Any]:
    """What the script draws: for each metric and each of its keys, one line an arm."""
    ticks = sorted({tick for points in arms.values() for tick in points})
    metrics = list(dict.fromkeys(name for points in arms.values() for drawn in points.values() for name in drawn))
    return {
        "ticks": ticks,
        "arms": [{"name": printable(name), "colour": colours[name]} for name in arms],
        "charts": [_chart(metric, list(arms.values()), ticks) for metric in metrics[:_MOST_CHARTS]],
        "more": len(metrics[_MOST_CHARTS:]),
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
            return name, point(reader.section(self._store, commits.read(self._store, name), "metrics", {}))

        return self._samples.get((descendant, tick), read)
