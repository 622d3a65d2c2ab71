"""The one comparison: arms run from one commit on the same seeds, and none of it is kept."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, zip_longest
from statistics import fmean
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded
from ..engine.worker import Stopped, Worker
from ..history import reader
from ..history.metrics import Cell, Metric, Sample, mean, metrics_of
from ..history.writer import position
from ..protocol.errors import UsageError
from ..protocol.history_rows import Metrics
from ..protocol.inputs import Program
from ..protocol.requests.sessions import Minds
from ..protocol.steps import Position
from ..protocol.uncounted import Uncounted
from ..runs import uncounted
from ..runs.init import check_seed
from . import metric_rows
from .divergence import Moment, first_difference
from .intervals import paired


class Arm(NamedTuple):
    """What is done before the ticks begin: between-tick inputs, and for a patch among them, its program."""

    inputs: Sequence[Any] = ()
    program: Program | None = None


def listed_seeds(seeds: int | Iterable[int]) -> list[int]:
    """The seeds that a count or a list stands for. A repeated one would count one run twice."""
    if isinstance(seeds, bool | str | bytes) or not isinstance(seeds, int | Iterable):
        raise UsageError("seeds must be a count, or a list of whole numbers")
    listed = list(range(seeds) if isinstance(seeds, int) else map(check_seed, seeds))
    for seed, times in Counter(listed).items():
        if times > 1:
            raise UsageError(f"seeds names the seed {seed} {times} times", "one seed is one run, so give each once")
    return listed


class _Runner:
    def __init__(
        self,
        loaded: Loaded,
        patched: Loaded | None,
        start: Position,
        arm: Arm,
        seed: int | None,
        heeds_done: bool = True,
    ) -> None:
        self.engine, self.heeds_done = Engine(loaded, start), heeds_done
        self.last: Step | None = None
        self.stopped: dict[str, Any] | None = None
        self.series: list[Metrics] = []
        self.uncounted = Uncounted()
        self.tick = start["tick"]
        for given in [*arm.inputs, *([] if seed is None else [{"kind": "seed", "seed": seed}])]:
            self.advance([given], patched if given["kind"] == "patch" else None)
        self.series = []
        self.first_agents = self.last_agents = set(self.engine.agents())

    def advance(self, inputs: list[Any], patched: Loaded | None = None, minds: Minds | None = None) -> None:
        if self.stopped is None and not (self.heeds_done and self.last and self.last.done):
            try:
                if patched is None:
                    self.last = self.engine.step(inputs, minds=minds)
                else:
                    before, (self.engine, self.last) = self.engine, self.engine.patched(patched, inputs)
                    before.close_session()
            except Stopped as stopped:
                self.stopped = {"tick": self.tick + 1, "problem": str(stopped.problems[0])}
                return
            self.tick = self.last.tick
            self.series.append(self.last.metrics())
            lost = Uncounted(faults=self.last.counts["faults"], refused=self.last.counts["refused"])
            self.uncounted = uncounted.total([self.uncounted, lost])

    def close(self) -> None:
        self.last_agents = set(self.engine.agents())
        self.engine.close_session()

    def final(self) -> Sample:
        return Sample(None if self.stopped or self.last is None else self.last.metrics(), self.last_agents)

    def samples(self) -> list[Sample]:
        """One for each tick. Only an agent who was there at both ends is known to be there at each."""
        throughout = self.first_agents & self.last_agents
        return [Sample(metrics, throughout) for metrics in self.series]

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
    minds: Minds,
    recorded: Mapping[int, list[list[Any]]] | None = None,
    until_divergence: bool = False,
    series: bool = False,
) -> dict[str, Any]:
    """Each later arm against the first. A seed of None is the run's own.

    Policies choose, and stand in for models; or `recorded` gives each tick's steps, so no model is ever called.
    With `series`, it also gives each arm's metrics at each tick, as means over the seeds that have a value.
    An arm's `divergence` is from the first seed that has one, and names the seed unless that is the very first.
    """
    at, base = position(store, start), Loaded(worker, reader.program_at(store, start))
    programs = {name: arm.program and Loaded(worker, arm.program) for name, arm in arms.items()}
    control, *others = arms
    runs: list[dict[str, _Runner]] = []
    divergences: dict[str, dict[str, Any]] = {}
    used = [at["standing"]["seed"] if seed is None else seed for seed in seeds]
    for seed in seeds:
        runners = {name: _Runner(base, programs[name], at, arm, seed) for name, arm in arms.items()}
        for tick in range(at["tick"] + 1, at["tick"] + ticks + 1):
            for runner in runners.values():
                for inputs in [[]] if recorded is None else recorded[tick]:
                    runner.advance(inputs, minds=minds if recorded is None else None)
            for name in others:
                if name not in divergences and (
                    found := _parting(runners[control], runners[name], tick == at["tick"] + 1)
                ):
                    divergences[name] = {"tick": tick, **found} | ({"seed": used[len(runs)]} if runs else {})
            if until_divergence and len(divergences) == len(others):
                break
        for runner in runners.values():
            runner.close()
        runs.append(runners)
    by_arm = {name: [run[name] for run in runs] for name in arms}
    agents = {agent for run in runs for runner in run.values() for agent in runner.first_agents | runner.last_agents}
    stops = [
        {"arm": name, "seed": seed, **r.stopped}
        for seed, run in zip(used, runs, strict=True)
        for name, r in run.items()
        if r.stopped
    ]
    results = {
        name: _paired(by_arm[control], by_arm[name], agents) | {"divergence": divergences.get(name)} for name in others
    }
    return {
        "start": start,
        "tick": at["tick"],
        "ticks": ticks,
        "seeds": used,
        "control": control,
        "arms": results,
        "stopped": stops,
        "uncounted": {name: uncounted.total(r.uncounted for r in own)._asdict() for name, own in by_arm.items()},
        **(_mean_series(by_arm, agents) if series else {}),
    }


class Unattended(NamedTuple):
    samples: list[Sample]  # one for each tick
    agents: set[str]  # those who were there at either end
    stopped: dict[str, Any] | None


def unattended(loaded: Loaded, at: Position, arm: Arm, seed: int, ticks: int) -> Unattended:
    """One arm on one seed, with no agent acting.

    It goes on past @done, so that a finished world can be studied and every arm is equally long.
    """
    runner = _Runner(loaded, None, at, arm, seed, heeds_done=False)
    for _ in range(ticks):
        runner.advance([])
    runner.close()
    return Unattended(runner.samples(), runner.first_agents | runner.last_agents, runner.stopped)


def _mean_series(by_arm: dict[str, list[_Runner]], agents: set[str]) -> dict[str, Any]:
    """Each arm's mean metrics at each tick, and the metrics of which some mean lacks a seed."""
    samples = {name: [runner.samples() for runner in runners] for name, runners in by_arm.items()}
    metrics = metrics_of([sample for runs in samples.values() for run in runs for sample in run], agents)
    short: dict[str, None] = {}

    def averaged(metric: Metric, now: list[Sample], key: str | None) -> float | None:
        cells = [metric.cell(sample, key) for sample in now]
        if 0 < sum(cell.value is not None for cell in cells) < len(cells):
            short[metric.name] = None
        return mean(cells)

    def at_tick(now: list[Sample]) -> dict[str, Any]:
        means: dict[str, Any] = {}
        for metric in metrics:
            keys = metric.keys if len(metric.keys) <= metric_rows.MANY_KEYS else Metric(metric.name, now).keys
            means[metric.name] = {key: averaged(metric, now, key) for key in keys} or averaged(metric, now, None)
        return means

    series = {
        name: [at_tick(list(now)) for now in zip_longest(*runs, fillvalue=Sample(None))]
        for name, runs in samples.items()
    }
    return {"series": series, "series_lacking_seeds": list(short)}


def _parting(one: _Runner, other: _Runner, is_first: bool) -> dict[str, Any] | None:
    old, new = (runner.stopped and runner.stopped["problem"] for runner in (one, other))
    if old != new:
        return {"path": "stopped", "old": old, "new": new}
    return first_difference(one.moment(), other.moment(), whole=is_first)  # a migration shows in no tick's change


def _paired(control: list[_Runner], arm: list[_Runner], agents: set[str]) -> dict[str, Any]:
    """Metrics at the last tick. A dict keyed by agents gives winners and losers, and rows only for those with gaps."""
    sides = ["control"] * len(control) + ["arm"] * len(arm)
    whole_pairs = sum(not (one.stopped or other.stopped) for one, other in zip(control, arm, strict=True))
    rows, standings = [], []
    for metric in metrics_of([runner.final() for runner in control + arm], agents):
        keys = metric.keys
        if keys and len(metric.agent_keys) == len(keys):
            by_agent = {key: _changes(metric.cells(key)) for key in keys}
            keys = [key for key in keys if len(by_agent[key]) < whole_pairs or not whole_pairs]
            if compared := {agent: changes for agent, changes in by_agent.items() if changes}:
                standings.append(_standing(metric.name, compared, len(control)))
        rows += [_row(*column) for column in metric_rows.columns(metric, sides, keys)]
    return {"metrics": rows, "agents": standings}


def _halves(cells: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """The control's cells and the arm's, each in the order of the seeds."""
    return cells[: len(cells) // 2], cells[len(cells) // 2 :]


def _changes(cells: list[Cell]) -> list[float]:
    """The arm's value less the control's, on each seed that has both."""
    pairs = zip(*_halves(cells), strict=True)
    return [new.value - old.value for old, new in pairs if old.value is not None and new.value is not None]


def _standing(metric: str, changes: dict[str, list[float]], seeds: int) -> dict[str, Any]:
    """Those for whom a per-agent metric rose and fell, the most affected first. Any who lack a seed have `seeds`."""
    entries: list[dict[str, Any]] = [
        {"agent": agent, "difference": fmean(own)} | ({"seeds": len(own)} if len(own) < seeds else {})
        for agent, own in changes.items()
    ]
    entries.sort(key=lambda entry: entry["difference"])
    winners = [entry for entry in reversed(entries) if entry["difference"] > 0]
    losers = [entry for entry in entries if entry["difference"] < 0]
    unchanged = len(entries) - len(winners) - len(losers)
    return {"metric": metric, "winners": winners, "losers": losers, "unchanged": unchanged}


def _row(name: str, cells: list[Cell], remark: str) -> dict[str, Any]:
    """Both means are over the seeds that have a pair. If none has, each is over its arm's own."""
    control, arm = _halves(cells)
    notes = {"control": metric_rows.gaps(control), "arm": metric_rows.gaps(arm), "both": remark}
    difference = paired([cell.value for cell in control], [cell.value for cell in arm])
    if difference["seeds"]:
        has_pair = [change is not None for change in difference["by_seed"]]
        control, arm = list(compress(control, has_pair)), list(compress(arm, has_pair))
    return {"metric": name, "control": mean(control), "arm": mean(arm), **difference, "notes": notes}
