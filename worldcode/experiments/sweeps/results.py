"""A sweep's tables: one row a run, and each metric's paired difference between the first arm and each other."""

import logging
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ...engine.worker import Worker
from ...history import reader
from ...history.metrics import Cell, Gap, Metric, Sample, label, mean, metrics_of
from ...history.rosters import rosters
from ...protocol.metrics import LARGEST
from ...protocol.uncounted import Uncounted
from ...runs import uncounted
from ...scenario import settings
from .. import metric_rows
from ..intervals import paired
from .endings import Outcome
from .jobs import Job
from .shared_budget import charged

_COUNTED = ("finished", "degenerate")

Rows = list[dict[str, Any]]


def _uncounted(store: Store, job: Job, outcome: Outcome, head: str | None) -> Uncounted:
    if head is None:
        return Uncounted()
    if "uncounted" in outcome:
        lost = Uncounted(*(outcome["uncounted"].get(kind, 0) for kind in Uncounted._fields))
    else:  # it has not been taken up in this go, or its ending has no counts
        lost = uncounted.count(store, job.branch, head, job.first_tick)
    if outcome["status"] in _COUNTED:
        return lost
    return uncounted.total([lost, uncounted.count_in_flight(store, job.branch, head)])


def _uncounted_by_arm(runs: Rows) -> dict[str, dict[str, int]]:
    by_arm = {run["arm"]: Uncounted() for run in runs}
    for run in runs:
        lost = Uncounted(*(run[kind] for kind in Uncounted._fields))
        by_arm[run["arm"]] = uncounted.total([by_arm[run["arm"]], lost])
    return {arm: lost._asdict() for arm, lost in by_arm.items()}


def _run(store: Store, job: Job, outcome: Outcome) -> dict[str, Any]:
    name = outcome.get("commit") or store.head(job.branch)
    commit = commits.read(store, name) if name else None
    counts = outcome["status"] in _COUNTED and commit is not None
    return {
        **{"arm": job.arm, "seed": job.seed, "branch": commit and job.branch, "status": outcome["status"]},
        **{"tick": commit and commit.tick, "commit": name},
        **{key: outcome.get(key) for key in ("reason", "hint", "calls", "tokens", "cost")},
        **_uncounted(store, job, outcome, name)._asdict(),
        "metrics": reader.section(store, commit, "metrics", {}) if commit and counts else {},
    }


def _metrics(store: Store, jobs: list[Job], runs: Rows) -> list[Metric]:
    """Each metric, with a sample for each run."""
    samples = [Sample(run["metrics"] if run["status"] in _COUNTED else None) for run in runs]
    metrics = metrics_of(samples)
    if not any(metric.is_count and metric.lacks_keys for metric in metrics):
        return metrics
    # Whether a missing key is 0 depends on who is there, which only the world's program can say.
    ends = [run["commit"] for run in runs if run["status"] in _COUNTED]
    arms = {job.arm: job for job in jobs}.values()
    allowances = [settings.handed_over(job.settings).scenario.rules().allowance for job in arms]
    with Worker(max(allowances, key=lambda allowance: allowance.memory_mb)) as worker:
        agents = rosters(store, worker, ends)
    samples = [
        Sample(sample.metrics, agents.get(run["commit"], set())) for sample, run in zip(samples, runs, strict=True)
    ]
    return metrics_of(samples, set().union(*agents.values()))


def _differences(metric: Metric, runs: Rows) -> Rows:
    arms = [run["arm"] for run in runs]
    rows, is_too_large = [], False
    for name, cells, remark in metric_rows.columns(metric, arms, metric.keys):
        by_arm: dict[str, list[Cell]] = {}
        for arm, cell in zip(arms, cells, strict=True):
            by_arm.setdefault(arm, []).append(cell)
            is_too_large |= cell.gap is Gap.TOO_LARGE
        control = [cell.value for cell in by_arm[arms[0]]]
        for arm, own in by_arm.items():
            values, is_control = [cell.value for cell in own], arm == arms[0]
            note = "; ".join(filter(None, [remark if is_control else "", metric_rows.gaps(own)]))
            row = {"metric": name, "arm": arm, "mean": mean(own), "runs": len(values) - values.count(None)}
            rows.append(row | (paired([], []) if is_control else paired(control, values)) | {"note": note})
    if is_too_large:
        message = "values of %a past %g are left out of the differences"
        logging.getLogger("worldcode").warning(message, metric.name, LARGEST)
    return rows


def _note_missing_keys(metrics: list[Metric], runs: Rows, rows: Rows) -> None:
    """Give each run `missing`: for each key of the table that it lacks, the 0 or None that stands for it."""
    listed = {row["metric"] for row in rows}
    for run in runs:
        run["missing"] = {}
    for metric in metrics:
        for key in (key for key in metric.keys if label(metric.name, key) in listed):
            for run, cell in zip(runs, metric.cells(key), strict=True):
                if cell.gap in (Gap.ZERO, Gap.ABSENT):
                    run["missing"].setdefault(metric.name, {})[key] = cell.value


def gather(store: Store, jobs: list[Job], ended: dict[str, Outcome], scripted: list[str]) -> dict[str, Any]:
    runs = [_run(store, job, ended.get(job.branch, Outcome(status="waiting"))) for job in jobs]
    arms, first = list(dict.fromkeys(job.arm for job in jobs)), jobs[0]
    metrics = _metrics(store, jobs, runs)
    rows = [row for metric in metrics for row in _differences(metric, runs)]
    _note_missing_keys(metrics, runs, rows)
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
        "metrics": rows,
        "uncounted": _uncounted_by_arm(runs),
        "runs": runs,
        **charged(store, first.sweep)._asdict(),
    }


def tidy_differences(result: dict[str, Any]) -> Rows:
    """The table's rows, each with what did not count in its arm, since a file of them is read apart from the rest."""
    return [row | result["uncounted"][row["arm"]] for row in result["metrics"]]


def tidy_runs(runs: Rows) -> Rows:
    """One row for each value of each run's metrics, and for each key that it lacks. No run or metric is without one."""
    rows = []
    for run in runs:
        values = []
        for name, whole in run["metrics"].items():
            parts = (whole if isinstance(whole, dict) else {None: whole}) | run["missing"].get(name, {})
            values += [{"metric": name, "key": key, "value": value} for key, value in (parts or {None: None}).items()]
        own = {key: part for key, part in run.items() if key not in ("metrics", "missing")}
        rows += [own | value for value in values or [dict.fromkeys(("metric", "key", "value"))]]
    return rows
