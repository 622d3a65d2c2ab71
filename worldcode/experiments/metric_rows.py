"""Which rows a table of arms has for each metric, what each says of its gaps, and which a person is shown first."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..history.metrics import LARGEST, Cell, Metric, label
from ..text.plurals import counted

MANY_KEYS = 12  # a metric with more also has a row for their mean, and only a few of them are shown
MOST_KEYS = 1_000  # rows of one metric, since each costs an interval over all the runs
_SHOWN_KEYS = 5
_MEAN = " (mean)"


def _most_changed(metric: Metric, arms: Sequence[str], keys: list[str]) -> list[str]:
    """The MOST_KEYS of `keys` whose totals differ most between arms. It reads only what was recorded."""
    totals: dict[str, dict[str, float]] = {arm: {} for arm in arms}
    for arm, sample in zip(arms, metric.samples, strict=True):
        value = (sample.metrics or {}).get(metric.name)
        for key, number in value.items() if isinstance(value, dict) else ():
            totals[arm][key] = totals[arm].get(key, 0.0) + max(-LARGEST, min(number or 0, LARGEST))

    def spread(key: str) -> float:
        by_arm = [total.get(key, 0.0) for total in totals.values()]
        return max(by_arm) - min(by_arm)

    chosen = set(sorted(keys, key=spread, reverse=True)[:MOST_KEYS])
    return [key for key in keys if key in chosen]


def columns(metric: Metric, arms: Sequence[str], keys: list[str]) -> Iterator[tuple[str, list[Cell], str]]:
    """Each row's name, its cell in each sample, and a remark. `arms` names the arm of each sample."""
    if metric.has_plain_value:
        yield metric.name, metric.cells(None), ""
    if len(metric.keys) > MANY_KEYS:
        remark = f"of {len(metric.keys):,} keys"
        if len(keys) > MOST_KEYS:
            keys = _most_changed(metric, arms, keys)
            remark += f", of which the {MOST_KEYS:,} that differ most have rows"
        yield metric.name + _MEAN, list(map(metric.mean_over_keys, metric.samples)), remark
    for key in keys:
        yield label(metric.name, key), metric.cells(key), ""


def gaps(cells: Sequence[Cell]) -> str:
    """Such as "None on 2 seeds, unfinished on 1 seed"."""
    counts = Counter(cell.gap for cell in cells if cell.gap)
    return ", ".join(f"{gap} on {counted(count, 'seed')}" for gap, count in counts.items())


def note(row: Mapping[str, Any], control: str, arm: str) -> str:
    """What a row of one arm against a control rests on, in one line. Empty if every seed gave both numbers."""
    notes = row["notes"]
    parts = [notes["both"]] if notes["both"] else []
    if row["seeds"] < len(row["by_seed"]):
        parts.append(f"{row['seeds']} of {len(row['by_seed'])} seeds paired")
    parts += [f"{name}: {notes[side]}" for side, name in (("control", control), ("arm", arm)) if notes[side]]
    return "; ".join(parts)


def shortlist(rows: Sequence[Mapping[str, Any]], most: int) -> tuple[set[str], int]:
    """The names of at most `most` rows to show, and how many others there are.

    Whole metrics come before keys, so that no metric's keys crowd another out. Among keys, those that moved come first.
    """
    moved: dict[str, float] = {}
    for row in rows:
        # A sweep's first arm has no `by_seed`. Elsewhere, no difference means that one arm has no value.
        size = abs(row["difference"]) if row["difference"] is not None else math.inf if row["by_seed"] else 0
        moved[row["metric"]] = max(size, moved.get(row["metric"], 0))
    by_metric: dict[str, list[str]] = {}
    for name in moved:
        if "." in name:
            by_metric.setdefault(name.partition(".")[0], []).append(name)
    rank = {name: -1 for name in moved if "." not in name}
    for metric, names in by_metric.items():
        names.sort(key=moved.__getitem__, reverse=True)
        rank |= {name: at for at, name in enumerate(names[:_SHOWN_KEYS] if metric + _MEAN in moved else names)}
    shown = set(sorted(rank, key=rank.__getitem__)[:most])
    return shown, len(moved) - len(shown)
