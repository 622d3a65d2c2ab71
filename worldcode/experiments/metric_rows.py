"""Which rows a table of arms has for each metric, and what each says of its gaps."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..history.metrics import Cell, Metric, label
from ..protocol.metrics import LARGEST, MEAN_SUFFIX
from ..text.plurals import counted

MANY_KEYS = 12  # a metric with more also has a row for their mean, and only a few of them are shown
MOST_KEYS = 1_000  # rows of one metric, since each costs an interval over all the runs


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
        yield metric.name + MEAN_SUFFIX, list(map(metric.mean_over_keys, metric.samples)), remark
    for key in keys:
        yield label(metric.name, key), metric.cells(key), ""


def gaps(cells: Sequence[Cell]) -> str:
    """Why some cells have no recorded value, as in "None on 2 seeds, unfinished on 1 seed"."""
    counts = Counter(cell.gap for cell in cells if cell.gap)
    return ", ".join(f"{gap} on {counted(count, 'seed')}" for gap, count in counts.items())
