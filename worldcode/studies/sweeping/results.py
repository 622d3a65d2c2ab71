"""A sweep's tables: one row a run, and each metric's paired difference between the first arm and each other."""

import logging
import statistics
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ...history import reading, tables
from ..intervals import interval, paired
from .jobs import Job
from .outcomes import Outcome
from .purse import charged

_MOST_KEYS = 12  # a metric with more is mostly one for each agent, and is compared by its mean
_LARGEST = 1e300  # past which the sum over the seeds may not fit in a float
_COUNTED = ("finished", "degenerate")

Rows = list[dict[str, Any]]


def _run(store: Store, job: Job, outcome: Outcome) -> dict[str, Any]:
    name = outcome.get("commit") or store.head(job.branch)
    commit = commits.read(store, name) if name else None
    counts = outcome["status"] in _COUNTED and commit is not None
    return {
        **{"arm": job.arm, "seed": job.seed, "branch": commit and job.branch, "status": outcome["status"]},
        **{"tick": commit and commit.tick, "commit": name},
        **{key: outcome.get(key) for key in ("reason", "hint", "faults", "calls", "tokens", "cost")},
        "metrics": reading.section(store, commit, "metrics", {}) if commit and counts else {},
    }


def _mean(values: dict[str, Any] | None) -> float | None:
    numbers = [value for value in (values or {}).values() if value is not None]
    return statistics.fmean(numbers) if numbers else None


def _in_range(runs: Rows) -> Rows:
    """Each run's metrics, with None for a value that is too large to do sums on."""
    too_large: dict[str, None] = {}

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: kept(name, part) for key, part in value.items()}
        if value is not None and abs(value) > _LARGEST:
            too_large[name] = value = None
        return value

    each = [{name: kept(name, value) for name, value in run["metrics"].items()} for run in runs]
    for name in too_large:
        logging.getLogger("worldcode").warning("values of %a past %g are left out of the differences", name, _LARGEST)
    return each


def _comparable(runs: Rows) -> Rows:
    each = _in_range(runs)
    wide = {name for one in each for name, value in one.items() if isinstance(value, dict) and len(value) > _MOST_KEYS}

    def narrowed(name: str, value: Any) -> tuple[str, Any]:
        return (f"{name} (mean)", _mean(value)) if name in wide and isinstance(value, dict) else (name, value)

    return [tables.flat(dict(narrowed(*item) for item in one.items())) for one in each]


def _differences(runs: Rows, arms: list[str]) -> Rows:
    finals: dict[str, Rows] = {arm: [] for arm in arms}
    for run, metrics in zip(runs, _comparable(runs), strict=True):
        finals[run["arm"]].append(metrics)
    rows = []
    for metric in dict.fromkeys(name for arm in arms for final in finals[arm] for name in final):
        values = {arm: [final.get(metric) for final in finals[arm]] for arm in arms}
        for arm in arms:
            own = interval(values[arm])
            against = paired([], []) if arm == arms[0] else paired(values[arms[0]], values[arm])
            rows.append({"metric": metric, "arm": arm, "mean": own["mean"], "runs": own["seeds"], **against})
    return rows


def gather(store: Store, jobs: list[Job], ended: dict[str, Outcome], scripted: list[str]) -> dict[str, Any]:
    runs = [_run(store, job, ended.get(job.branch, Outcome(status="waiting"))) for job in jobs]
    arms, first = list(dict.fromkeys(job.arm for job in jobs)), jobs[0]
    return {
        "ok": all(run["status"] in _COUNTED for run in runs),
        "name": first.sweep,
        "start": first.start.get("at"),
        "tick": first.first_tick,
        "ticks": first.last_tick - first.first_tick,
        "seeds": list(dict.fromkeys(job.seed for job in jobs)),
        "control": arms[0],
        "arms": arms,
        "scripted": scripted,
        "metrics": _differences(runs, arms),
        "runs": runs,
        **charged(store, first.sweep)._asdict(),
    }


def tidy_runs(runs: Rows) -> Rows:
    """One row for each value of each run's metrics. A run that has none still has a row."""
    rows = []
    for run in runs:
        values = [
            {"metric": name, "key": key, "value": value}
            for name, whole in run["metrics"].items()
            for key, value in (whole.items() if isinstance(whole, dict) else [(None, whole)])
        ]
        own = {key: part for key, part in run.items() if key != "metrics"}
        rows += [own | value for value in values or [dict.fromkeys(("metric", "key", "value"))]]
    return rows


def amiss(runs: Rows) -> Rows:
    """Those that need a look, the gravest first."""
    order = ("failed", "paused", "degenerate", "finished", "waiting")
    found = [run for run in runs if run["status"] != "finished" or run["faults"] or run["reason"]]
    return sorted(found, key=lambda run: order.index(run["status"]))
