"""Lays a sweep's differences out for drawing, in a terminal or on a page. Each metric has a scale of its own."""

from itertools import groupby
from typing import NamedTuple

from ..protocol.comparison_rows import SweepRow, SweepRun
from .metric_tables import shortlist


class Bar(NamedTuple):
    """One difference with its interval, as positions across the chart from 0 to 1."""

    zero: float
    mean: float
    low: float
    high: float
    seeds: list[float]
    is_clear: bool  # whether the interval leaves zero out


def _bars(rows: list[SweepRow]) -> list[Bar | None]:
    """A bar for each of one metric's rows, on a shared scale. A row with no difference has None."""
    values = [0, *(value for row in rows for value in (row["low"], row["high"], *row["by_seed"]) if value is not None)]
    least = min(values)
    span = max(values) - least

    def position(value: float) -> float:
        return (value - least) / span if span else 0.5

    def bar(row: SweepRow) -> Bar | None:
        if (mean := row["difference"]) is None:
            return None
        low, high = (mean, mean) if row["low"] is None or row["high"] is None else (row["low"], row["high"])
        seeds = [position(value) for value in row["by_seed"] if value is not None]
        return Bar(
            position(0),
            position(mean),
            position(low),
            position(high),
            seeds,
            row["low"] is not None and (low > 0 or high < 0),
        )

    return list(map(bar, rows))


def by_metric(rows: list[SweepRow], most: int) -> tuple[list[list[tuple[SweepRow, Bar | None]]], int]:
    """The rows and bars of at most `most` metrics and keys, and how many are left over."""
    shown, left_out = shortlist(rows, most)
    groups = [list(group) for name, group in groupby(rows, lambda row: row["metric"]) if name in shown]
    return [list(zip(group, _bars(group), strict=True)) for group in groups], left_out


def troubled_runs(runs: list[SweepRun]) -> list[SweepRun]:
    """The runs that need a look, the gravest first."""
    order = ("failed", "paused", "degenerate", "finished", "waiting")
    troubled = [run for run in runs if run["status"] != "finished" or run["faults"] or run["reason"]]
    return sorted(troubled, key=lambda run: order.index(run["status"]))
