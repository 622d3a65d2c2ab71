"""The one comparison: arms run from one commit on the same seeds, and none of it is kept."""

import json
import statistics
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded
from ..engine.worker import Stopped, Worker
from ..history import reading, tables
from ..history.writing import position
from ..wire.inputs import Program
from .divergence import Moment, first_difference
from .intervals import paired


class Arm(NamedTuple):
    """What is done before the ticks begin: between-tick inputs, and for a patch among them, its program."""

    inputs: Sequence[Any] = ()
    program: Program | None = None


class _Runner:
    def __init__(
        self,
        loaded: Loaded,
        patched: Loaded | None,
        start: dict[str, Any],
        arm: Arm,
        seed: int | None,
        heeds_done: bool = True,
    ) -> None:
        self.engine, self.heeds_done = Engine(loaded, **start), heeds_done
        self.last: Step | None = None
        self.stopped: dict[str, Any] | None = None
        self.series: list[dict[str, Any]] = []
        self.tick = start["tick"]
        for given in [*arm.inputs, *([] if seed is None else [{"kind": "seed", "seed": seed}])]:
            self.advance([given], patched if given["kind"] == "patch" else None)
        self.series = []

    def advance(self, inputs: list[Any], patched: Loaded | None = None, **options: Any) -> None:
        if self.stopped is None and not (self.heeds_done and self.last and self.last.done):
            try:
                if patched is None:
                    self.last = self.engine.step(inputs, **options)
                else:
                    before, (self.engine, self.last) = self.engine, self.engine.patched(patched, inputs)
                    before.ask("close")
            except Stopped as stopped:
                self.stopped = {"tick": self.tick + 1, "problem": str(stopped.problems[0])}
                return
            self.tick = self.last.tick
            self.series.append(self.last.read("metrics", {}))

    def moment(self) -> Moment:
        sections = self.last.sections if self.last else {}
        return Moment(self.engine.loaded.description, sections, lambda: json.loads(self.engine.dump()))


def compare(
    store: Store,
    worker: Worker,
    start: str,
    arms: Mapping[str, Arm],
    seeds: Sequence[int | None],
    ticks: int,
    minds: list[Any],
    recorded: Mapping[int, list[list[Any]]] | None = None,
    until_divergence: bool = False,
    series: bool = False,
) -> dict[str, Any]:
    """Each later arm against the first. A seed of None is the run's own.

    Policies choose, and stand in for models; or `recorded` gives each tick's steps, so no model is ever called.
    With `series`, it also gives each arm's metrics at each tick, as means over the seeds that got that far.
    """
    at, base = position(store, start), Loaded(worker, reading.program_at(store, start))
    programs = {name: arm.program and Loaded(worker, arm.program) for name, arm in arms.items()}
    control, *others = arms
    runs: list[dict[str, _Runner]] = []
    divergences: dict[str, dict[str, Any]] = {}
    agents: set[str] = set()
    for seed in seeds:
        runners = {name: _Runner(base, programs[name], at, arm, seed) for name, arm in arms.items()}
        agents.update(runners[control].engine.agents())  # a metric may go on naming those who leave
        for tick in range(at["tick"] + 1, at["tick"] + ticks + 1):
            for runner in runners.values():
                for inputs in [[]] if recorded is None else recorded[tick]:
                    runner.advance(inputs, minds=minds if recorded is None else None)
            for name in others if not runs else ():  # on the first seed only
                if name not in divergences and (
                    found := _parting(runners[control], runners[name], tick == at["tick"] + 1)
                ):
                    divergences[name] = {"tick": tick, **found}
            if until_divergence and len(divergences) == len(others):
                break
        for runner in runners.values():
            agents.update(runner.engine.agents())
            runner.engine.ask("close")
        runs.append(runners)
    used = [at["standing"]["seed"] if seed is None else seed for seed in seeds]
    stops = [
        {"arm": name, "seed": seed, **r.stopped}
        for seed, run in zip(used, runs, strict=True)
        for name, r in run.items()
        if r.stopped
    ]
    results = {
        name: _paired([(run[control], run[name]) for run in runs], agents) | {"divergence": divergences.get(name)}
        for name in others
    }
    return {
        "start": start,
        "tick": at["tick"],
        "ticks": ticks,
        "seeds": used,
        "control": control,
        "arms": results,
        "stopped": stops,
        **({"series": {name: _mean_series([run[name] for run in runs]) for name in arms}} if series else {}),
    }


def unattended(
    loaded: Loaded, at: dict[str, Any], arm: Arm, seed: int, ticks: int
) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """One arm on one seed, with no agent acting: its metrics at each tick, and why it stopped if it did.

    It goes on past @done, so that a finished world can be studied and every arm is equally long.
    """
    runner = _Runner(loaded, None, at, arm, seed, heeds_done=False)
    for _ in range(ticks):
        runner.advance([])
    runner.engine.ask("close")
    return runner.series, runner.stopped


def _mean_series(runners: list[_Runner]) -> list[Any]:
    return [_mean(metrics) for metrics in zip_longest(*(runner.series for runner in runners))]


def _mean(values: Sequence[Any]) -> Any:
    """Of numbers, or key by key of dicts of them. None does not count."""
    if dicts := [value for value in values if isinstance(value, dict)]:
        return {key: _mean([one.get(key) for one in dicts]) for key in dict.fromkeys(chain(*dicts))}
    numbers = [value for value in values if value is not None]
    return statistics.fmean(numbers) if numbers else None


def _parting(one: _Runner, other: _Runner, is_first: bool) -> dict[str, Any] | None:
    old, new = (runner.stopped and runner.stopped["problem"] for runner in (one, other))
    if old != new:
        return {"path": "stopped", "old": old, "new": new}
    return first_difference(one.moment(), other.moment(), whole=is_first)  # a migration shows in no tick's change


def _paired(pairs: list[tuple[_Runner, _Runner]], agents: set[str]) -> dict[str, Any]:
    """Metrics at the last tick, over the seeds on which neither arm stopped."""
    finals = [(a.series[-1], b.series[-1]) for a, b in pairs if a.series and b.series and not (a.stopped or b.stopped)]
    first = finals[0][0] if finals else {}
    per_agent = [name for name, value in first.items() if isinstance(value, dict) and value and agents >= value.keys()]
    columns: dict[str, list[tuple[Any, Any]]] = {}
    for one, other in ((tables.flat(one), tables.flat(other)) for one, other in finals):
        for name in one.keys() & other.keys():
            if one[name] is not None and other[name] is not None:
                columns.setdefault(name, []).append((one[name], other[name]))
    rows = {name: _difference(columns[name]) for name in tables.flat(first) if name in columns}
    standings = []
    for metric in per_agent:
        named = [agent for agent in first[metric] if f"{metric}.{agent}" in rows]
        standings.append(_standing(metric, {agent: rows.pop(f"{metric}.{agent}")["difference"] for agent in named}))
    return {"metrics": [{"metric": name, **row} for name, row in rows.items()], "agents": standings}


def _standing(metric: str, changes: dict[str, float]) -> dict[str, Any]:
    """Those for whom a per-agent metric rose and fell, the most affected first."""
    ranked = sorted(changes.items(), key=lambda item: item[1])
    winners = [{"agent": agent, "difference": change} for agent, change in reversed(ranked) if change > 0]
    losers = [{"agent": agent, "difference": change} for agent, change in ranked if change < 0]
    unchanged = len(ranked) - len(winners) - len(losers)
    return {"metric": metric, "winners": winners, "losers": losers, "unchanged": unchanged}


def _difference(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    control, arm = zip(*pairs, strict=True)
    return {"control": statistics.fmean(control), "arm": statistics.fmean(arm), **paired(control, arm)}
