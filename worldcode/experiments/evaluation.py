"""Runs a frozen commit with no agents: in calm, under held-out disturbances, and with each artifact knocked out."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import fsum
from operator import sub
from statistics import fmean
from typing import Any, NamedTuple

from worldcode_library import commits, encoding
from worldcode_library.skills import Skills
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..history import reader
from ..history.metrics import Gap, Metric, Sample, flat
from ..history.writer import position
from ..protocol.errors import UsageError
from ..protocol.steps import Position
from .intervals import interval
from .novelty import novelty
from .side_by_side import Arm, unattended

MOST_SEEDS, MOST_TICKS = 1_000, 100_000
_LARGEST = 1e100  # so that no mean or variance overflows
_UNCOUNTED = ("runs_with_no_score", "ticks_with_no_value", "ticks_counted_as_0")
Scores = list[float | None]  # one for each seed, or None where the run gave none


class _Case(NamedTuple):
    disturbance: str | None
    arm: str  # "all" artifacts, "none", or the id of the one that is knocked out


def held_out_seeds(count: int) -> list[int]:
    """The same for every commit, so that two scorecards are paired; and none that a person would pick for a run."""
    return [int(encoding.name("evaluation", str(number).encode())[:12], 16) for number in range(count)]


def _metric(store: Store, start: str, wanted: str | None) -> str:
    """The metric to judge by. A key that a dict lacks at the start may still turn up in the runs."""
    recorded = reader.section(store, commits.read(store, start), "metrics", {})
    names = list(flat(recorded))
    if wanted is None and len(names) == len(recorded) == 1:
        return names[0]
    wanted = wanted or "performance"
    name, dot, _ = wanted.partition(".")
    if wanted not in names and not (dot and isinstance(recorded.get(name, 0), dict | None)):
        names += [f"{name}.KEY" for name, value in recorded.items() if value == {}]
        hint = f"choose one with --metric: {', '.join(names[:20])}" if names else "define a @metric named performance"
        raise UsageError(f"the world has no metric {wanted}", hint)
    return wanted


def _paired(one: Scores, other: Scores, combine: Callable[[float, float], float | None] = sub) -> Scores:
    return [None if a is None or b is None else combine(a, b) for a, b in zip(one, other, strict=True)]


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 and abs(part) < whole * _LARGEST else None


def _mean_by_seed(rows: Iterable[Any]) -> Scores:
    return [None if None in column else fmean(column) for column in zip(*rows, strict=True)]


def _scored(arms: dict[str, Scores]) -> dict[str, Any]:
    return {"score": interval(arms["all"]), "gain": interval(_paired(arms["all"], arms["none"]))}


class _Run(NamedTuple):
    """What a score needs of one run. Whether a missing key is 0 is known only once every run is over."""

    case: _Case
    seed: int
    stopped: dict[str, Any] | None
    total: float  # of the recorded values
    recorded: int  # ticks
    zeros: int  # ticks at which the key is missing, and is 0 if the metric is a count
    is_too_large: bool


class _Bench:
    def __init__(self, loaded: Loaded, at: Position, metric: str, ticks: int) -> None:
        self.loaded, self.at, self.metric, self.ticks = loaded, at, metric, ticks
        self.name, dot, key = metric.partition(".")
        self.key = key if dot else None
        self.runs: list[_Run] = []
        self.is_count = True
        self.keys: dict[str, None] = {}  # some that the metric has had
        self.has_key = self.key is None
        self.stopped: list[dict[str, Any]] = []
        self.uncounted: dict[_Case, Counter[str]] = {}

    def observe(self, samples: list[Sample], agents: set[str]) -> Metric:
        metric = Metric(self.name, samples, agents)
        self.is_count &= metric.is_count
        self.has_key |= self.key in metric.keys
        self.keys = self.keys or dict.fromkeys(metric.keys[:20])
        return metric

    def run(self, case: _Case, knocked_out: list[str], seed: int) -> None:
        """On one seed, every arm meets the same weather."""
        inputs: list[Any] = [{"kind": "disturbance", "name": case.disturbance}] if case.disturbance else []
        inputs += [{"kind": "knockout", "artifacts": knocked_out}] if knocked_out else []
        samples, agents, stopped = unattended(self.loaded, self.at, Arm(inputs), seed, self.ticks)
        cells = self.observe(samples, agents).cells(self.key)
        values = [cell.value for cell in cells if cell.gap is None and cell.value is not None]
        gaps = Counter(cell.gap for cell in cells)
        is_too_large = Gap.TOO_LARGE in gaps or any(abs(value) >= _LARGEST for value in values)
        self.runs.append(_Run(case, seed, stopped, fsum(values), len(values), gaps[Gap.ZERO], is_too_large))

    def score(self, run: _Run) -> float | None:
        """The mean of the metric over the ticks that have a value. What it leaves out is recorded."""
        ticks = run.recorded + (run.zeros if self.is_count else 0)
        lost = self.uncounted.setdefault(run.case, Counter())
        if run.stopped is None and ticks and not run.is_too_large:
            lost.update(ticks_with_no_value=self.ticks - ticks, ticks_counted_as_0=ticks - run.recorded)
            return run.total / ticks
        cause = f"reached {_LARGEST:g} in size" if run.is_too_large else "never had a value"
        stop = run.stopped or {"tick": self.at["tick"] + self.ticks, "problem": f"the metric {self.metric} {cause}"}
        self.stopped.append({**run.case._asdict(), "seed": run.seed, **stop})
        lost.update(runs_with_no_score=1)
        return None


def _share(worth: dict[str, Scores], chosen: set[str]) -> Scores:
    """On each seed, how much of all that the artifacts add comes from the `chosen`."""
    shares: Scores = []
    for column in zip(*worth.values(), strict=True):
        gains = {name: max(value or 0, 0) for name, value in zip(worth, column, strict=True)}
        part = sum(gain for name, gain in gains.items() if name in chosen)
        shares.append(None if None in column else _ratio(part, sum(gains.values())))
    return shares


def _provenance(skills: Skills, running: dict[str, Any], present: set[str]) -> dict[str, Any]:
    used = [(artifact, skills.by_id[artifact["skill"]]) for artifact in running.values()]
    lines = [[*skills.ancestors(skill), skill] for _, skill in used]
    return {
        "artifacts": len(used),
        "halted": len(skills.artifacts) - len(used),
        "verified": sum(skill["status"] == "verified" for _, skill in used),
        "programs": len({skill["program"] for _, skill in used}),
        "built_by_others": sum(artifact["builder"] != skill["author"] for artifact, skill in used),
        "outlived_authors": sum(skill["author"] not in {None, *present} for _, skill in used),
        "mean_revisions": fmean(map(len, lines)) if lines else None,
        "mean_authors": fmean(len({skill["author"] for skill in line}) for line in lines) if lines else None,
    }


def evaluate(
    store: Store,
    worker: Worker,
    start: str,
    metric: str | None,
    seed_count: int,
    ticks: int,
    knockouts: bool,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """`progress` is told how many runs are over, and how many there are in all."""
    if seed_count > MOST_SEEDS or ticks > MOST_TICKS:
        raise UsageError(f"an evaluation has at most {MOST_SEEDS:,} seeds, and {MOST_TICKS:,} ticks in each run")
    loaded, at = Loaded(worker, reader.program_at(store, start)), position(store, start)
    if not loaded.description["kinds"]:
        raise UsageError("this world has no artifacts to evaluate", "declare a kind with @artifact")
    bench, seeds = _Bench(loaded, at, _metric(store, start, metric), ticks), held_out_seeds(seed_count)
    engine, skills = Engine(loaded, at), Skills(reader.state_at(store, start))
    present = set(engine.agents())
    engine.close_session()
    bench.observe([Sample(reader.section(store, commits.read(store, start), "metrics", {}))], present)

    running = {name: artifact for name, artifact in skills.artifacts.items() if artifact["halted"] is None}
    singly = list(running) if knockouts else []
    arms = {"all": [], "none": list(running)} | {name: [name] for name in singly}
    storms = [found["name"] for found in loaded.definitions("disturbance")]
    judged: list[str | None] = [*storms] or [None]  # an artifact's worth is judged where it matters most
    cases = [_Case(None, "all"), _Case(None, "none")] * bool(storms) + [_Case(d, arm) for d in judged for arm in arms]
    scores: dict[str | None, dict[str, Scores]] = {name: {} for name in [None, *storms]}
    runs = [(case, seed) for case in cases for seed in seeds]
    for count, (case, seed) in enumerate(runs, 1):
        bench.run(case, arms[case.arm], seed)
        if progress:
            progress(count, len(runs))
    if not bench.has_key:
        hint = f"the keys of {bench.name} include {', '.join(bench.keys)}" if bench.keys else ""
        raise UsageError(f"the world has no metric {bench.metric}, now or in any of the runs", hint)
    for run in bench.runs:
        scores[run.case.disturbance].setdefault(run.case.arm, []).append(bench.score(run))

    tried = {arm: _mean_by_seed(scores[name][arm] for name in judged) for arm in arms}
    stormy: dict[str, Scores] = tried if storms else {arm: [None] * seed_count for arm in arms}
    worth = {name: _paired(tried["all"], tried[name]) for name in singly}
    novel = novelty(skills, loaded.description["kinds"], {artifact["skill"] for artifact in running.values()}, seeds)
    statuses = {name: skills.by_id[artifact["skill"]]["status"] for name, artifact in running.items()}
    verified = {name for name, status in statuses.items() if status == "verified"}
    return {
        **{"commit": start, "tick": at["tick"], "metric": bench.metric, "ticks": ticks, "seeds": seeds},
        "performance": _scored(scores[None]),
        "resilience": {
            **_scored(stormy),
            "kept": interval(_paired(stormy["all"], scores[None]["all"], _ratio)),
            "disturbances": [{"name": name, **_scored(scores[name])} for name in storms],
        },
        "novelty": interval(_mean_by_seed(novel.values())),
        "provenance": {"from_verified": interval(_share(worth, verified)), **_provenance(skills, running, present)},
        "artifacts": [
            {
                **{key: artifact[key] for key in ("id", "kind", "site", "skill", "builder")},
                "status": statuses[name],
                "worth": interval(worth.get(name, [])),
                "novelty": interval(novel.get(artifact["skill"], [])),
            }
            for name, artifact in running.items()
        ],
        "stopped": bench.stopped,
        "uncounted": [
            case._asdict() | {kind: lost[kind] for kind in _UNCOUNTED}
            for case, lost in bench.uncounted.items()
            if +lost
        ],
    }
