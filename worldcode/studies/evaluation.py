"""Runs a frozen commit with no agents: in calm, under held-out disturbances, and with each artifact knocked out."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from worldcode_library import commits, encoding
from worldcode_library.skills import Skills
from worldcode_library.store import Store

from ..engine.worker import Worker
from ..history import reading, tables
from ..history.writing import check_out
from ..wire.errors import UsageError
from .comparison import Arm, compare
from .intervals import interval
from .novelty import novelty

Scores = list[float | None]  # one for each seed, or None where the arm stopped


def held_out_seeds(count: int) -> list[int]:
    """The same for every commit, so that two scorecards are paired; and none that a person would pick for a run."""
    return [int(encoding.name("evaluation", str(number).encode())[:15], 16) for number in range(count)]


def _metric(store: Store, start: str, wanted: str | None) -> str:
    names = list(tables.flat(reading.section(store, commits.read(store, start), "metrics", {})))
    if wanted is None and len(names) == 1:
        return names[0]
    if (wanted or "performance") not in names:
        hint = f"choose one with --metric: {', '.join(names[:20])}" if names else "define a @metric named performance"
        raise UsageError(f"the world has no metric {wanted or 'performance'}", hint)
    return wanted or "performance"


def _paired(one: Scores, other: Scores, combine: Callable[[float, float], float | None]) -> Scores:
    return [None if a is None or b is None else combine(a, b) for a, b in zip(one, other, strict=True)]


def _difference(one: Scores, other: Scores) -> dict[str, Any]:
    return interval(_paired(one, other, lambda a, b: a - b))


def _mean_by_seed(arms: Sequence[Scores]) -> Scores:
    return [None if None in scores else fmean(scores) for scores in zip(*arms, strict=True)]


class _Bench:
    def __init__(self, store: Store, worker: Worker, start: str, metric: str, seeds: list[int], ticks: int) -> None:
        self.store, self.worker, self.start, self.metric, self.seeds, self.ticks = (
            store,
            worker,
            start,
            metric,
            seeds,
            ticks,
        )
        self.tick = commits.link(store, start).tick
        self.stopped: list[dict[str, Any]] = []

    def scores(self, disturbance: str | None, knocked_out: dict[str, list[str]]) -> dict[str, Scores]:
        """Each arm's mean of the metric over the ticks. On one seed, all arms meet the same weather."""
        weather = [{"kind": "disturbance", "name": disturbance}] if disturbance else []
        arms = {
            name: Arm(weather + [{"kind": "knockout", "artifacts": artifacts}] * bool(artifacts))
            for name, artifacts in knocked_out.items()
        }
        scores: dict[str, Scores] = {name: [] for name in arms}
        idle: dict[int, list[list[Any]]] = {tick: [[]] for tick in range(self.tick + 1, self.tick + self.ticks + 1)}
        for seed in self.seeds:
            found = compare(self.store, self.worker, self.start, arms, [seed], self.ticks, [], idle, series=True)
            self.stopped += [stop | {"disturbance": disturbance} for stop in found["stopped"]]
            for name, series in found["series"].items():
                values = [value for row in series if (value := tables.flat(row).get(self.metric)) is not None]
                is_whole = values and all(stop["arm"] != name for stop in found["stopped"])
                scores[name].append(fmean(values) if is_whole else None)
        return scores


def _share(parts: dict[str, Scores], chosen: set[str]) -> Scores:
    """On each seed, how much of all that the artifacts add comes from the `chosen`."""
    shares: Scores = []
    for column in zip(*parts.values(), strict=True):
        gains = {name: max(value or 0, 0) for name, value in zip(parts, column, strict=True)}
        total = sum(gains.values())
        shares.append(sum(gains[name] for name in chosen) / total if total and None not in column else None)
    return shares


def _provenance(skills: Skills, running: dict[str, Any], present: set[str]) -> dict[str, Any]:
    used = [(artifact, skills.by_id[artifact["skill"]]) for artifact in running.values()]
    lines = [[*skills.ancestors(skill), skill] for _, skill in used]
    return {
        "artifacts": len(used),
        "verified": sum(skill["status"] == "verified" for _, skill in used),
        "programs": len({skill["program"] for _, skill in used}),
        "built_by_others": sum(artifact["builder"] != skill["author"] for artifact, skill in used),
        "outlived_authors": sum(skill["author"] not in {None, *present} for _, skill in used),
        "mean_revisions": fmean(map(len, lines)) if lines else None,
        "mean_authors": fmean(len({skill["author"] for skill in line}) for line in lines) if lines else None,
    }


def evaluate(
    store: Store, worker: Worker, start: str, metric: str | None, seed_count: int, ticks: int, knockouts: bool
) -> dict[str, Any]:
    engine, skills = check_out(store, worker, start), Skills(reading.state_at(store, start))
    loaded = engine.loaded
    present, kinds = set(engine.agents()), loaded.description["kinds"]
    engine.ask("close")
    if not kinds:
        raise UsageError("this world has no artifacts to evaluate", "declare a kind with @artifact")
    bench = _Bench(store, worker, start, _metric(store, start, metric), held_out_seeds(seed_count), ticks)
    running = {name: artifact for name, artifact in skills.artifacts.items() if artifact["halted"] is None}
    disturbances = [found["name"] for found in loaded.definitions("disturbance")]
    both = {"all": [], "none": list(running)}
    each = {name: [name] for name in running if knockouts}
    calm = bench.scores(None, both | ({} if disturbances else each))
    stormy = {name: bench.scores(name, both | each) for name in disturbances}
    # An artifact's worth is judged where it matters: under the disturbances, if the world has any.
    tried = {arm: _mean_by_seed([scores[arm] for scores in (list(stormy.values()) or [calm])]) for arm in both | each}
    worth = {name: _paired(tried["all"], tried[name], lambda a, b: a - b) for name in each}
    novel = [novelty(skills, kinds, {a["skill"] for a in running.values()}, seed) for seed in bench.seeds]
    verified = {name for name in each if skills.by_id[running[name]["skill"]]["status"] == "verified"}
    return {
        **{"commit": start, "tick": bench.tick, "metric": bench.metric, "ticks": ticks},
        "seeds": bench.seeds,
        "performance": {"score": interval(calm["all"]), "gain": _difference(calm["all"], calm["none"])},
        "resilience": {
            "score": interval(tried["all"] if stormy else []),
            "gain": _difference(tried["all"], tried["none"]) if stormy else interval([]),
            "kept": interval(
                _paired(tried["all"], calm["all"], lambda a, b: a / b if b > 0 else None) if stormy else []
            ),
            "disturbances": [
                {"name": name, "score": interval(scores["all"]), "gain": _difference(scores["all"], scores["none"])}
                for name, scores in stormy.items()
            ],
        },
        "novelty": interval([fmean(found.values()) if found else None for found in novel]),
        "provenance": {"from_verified": interval(_share(worth, verified)), **_provenance(skills, running, present)},
        "artifacts": [
            {
                **{key: artifact[key] for key in ("id", "kind", "site", "skill", "builder")},
                "status": skills.by_id[artifact["skill"]]["status"],
                "worth": interval(worth.get(name, [])),
            }
            for name, artifact in running.items()
        ],
        "stopped": bench.stopped,
    }
