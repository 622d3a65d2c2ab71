"""Metrics over ticks, as charts. A long run is sampled, so a chart costs the same at any length."""

from statistics import fmean
from typing import TypedDict

from ..protocol.metrics import LARGEST
from ..protocol.steps import MetricValue
from ..text.invisible import printable

_MOST_POINTS = 300  # along one line
_MOST_KEYS = 8  # of a metric that get a line each
_MOST_CHARTS = 48


class Lines(dict[str, float | None]):
    """One metric at one tick, by line. A plain metric has the one line ""."""

    is_spread = False  # the lines are the highest, mean and lowest of its keys
    is_too_large = False  # some value could not be drawn


Point = dict[str, Lines]  # by metric


class ChartLine(TypedDict):
    """One key of a metric, in all_lines arm."""

    key: str
    values: list[list[float | None]]  # by arm, then by tick


class Chart(TypedDict):
    """One metric."""

    title: str
    lines: list[ChartLine]
    notes: list[str]


class Arm(TypedDict):
    """One of the histories that are drawn over each other: a branch, or a side of a proposal's impact."""

    name: str
    colour: int


class Charts(TypedDict):
    """The JSON that `charts.js` draws."""

    ticks: list[int]
    arms: list[Arm]
    charts: list[Chart]
    more: int  # metrics that are left out


def _spread(lines: Lines) -> Lines:
    """The highest, mean and lowest of `lines`."""
    if lines.is_spread:
        return lines
    numbers = [] if lines.is_too_large else [value for value in lines.values() if value is not None]
    mean = fmean(numbers) if numbers else None
    spread = Lines(highest=max(numbers, default=None), mean=mean, lowest=min(numbers, default=None))
    spread.is_spread = True
    spread.is_too_large = lines.is_too_large
    return spread


def point(metrics: dict[str, MetricValue]) -> Point:
    """One tick's metrics, ready to draw. One with too many keys for a line each gives its range and its mean."""
    drawn: Point = {}
    for name, value in metrics.items():
        lines = Lines()
        for key, number in (value if isinstance(value, dict) else {"": value}).items():
            is_too_large = number is not None and abs(number) > LARGEST
            lines[key] = None if number is None or is_too_large else float(number)
            lines.is_too_large |= is_too_large
        drawn[name] = _spread(lines) if len(lines) > _MOST_KEYS else lines
    return drawn


def _chart(metric: str, arms: list[dict[int, Point]], ticks: list[int]) -> Chart:
    """One metric's chart. Keys get their own lines in all ticks and arms or in none, so that a line means one thing."""
    by_arm = [[points.get(tick, {}).get(metric, Lines()) for tick in ticks] for points in arms]
    all_lines = [lines for arm in by_arm for lines in arm]
    keys = list(dict.fromkeys(key for lines in all_lines for key, value in lines.items() if key or value is not None))
    notes = []
    if len(keys) > _MOST_KEYS or any(lines.is_spread for lines in all_lines):
        by_arm, keys = [list(map(_spread, arm)) for arm in by_arm], ["highest", "mean", "lowest"]
        notes.append("of the keys that each tick has")
    elif any(0 < len(lines) < len(keys) for lines in all_lines):
        notes.append("a line breaks where its key is absent")
    if any(lines.is_too_large for lines in all_lines):
        notes.append("values past 1e300 are not drawn")
    drawn: list[ChartLine] = [
        {"key": printable(key), "values": [[lines.get(key) for lines in arm] for arm in by_arm]} for key in keys or [""]
    ]
    return {"title": printable(metric), "lines": drawn, "notes": notes}


def charts(arms: dict[str, dict[int, Point]], colours: dict[str, int]) -> Charts:
    """What the script draws: for each metric and each of its keys, one line an arm."""
    ticks = sorted({tick for points in arms.values() for tick in points})
    metrics = list(dict.fromkeys(name for points in arms.values() for at_tick in points.values() for name in at_tick))
    return {
        "ticks": ticks,
        "arms": [{"name": printable(name), "colour": colours[name]} for name in arms],
        "charts": [_chart(metric, list(arms.values()), ticks) for metric in metrics[:_MOST_CHARTS]],
        "more": len(metrics[_MOST_CHARTS:]),
    }


def stride(first: int, last: int) -> int:
    """How many ticks lie between samples. It is a power of two, so that a growing run keeps the samples it has."""
    return 1 << (max(0, last - first - 1) // _MOST_POINTS).bit_length()
