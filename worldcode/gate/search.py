"""Searches sequences of ticks for a broken invariant or a fault."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from itertools import chain, groupby
from typing import Any

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Stopped
from ..protocol.requests.gate import Plan, PlayPlan, PlayScript, Script, TrialFailure, TrialReport, TrialSetting
from .lookahead import drawn
from .plans import Aim, opening, to_the_horizon
from .shrinker import shrink

_FUEL = 8_000_000  # for each start, at an effort of 1
_PLANS = 24  # likewise; small worlds reach this first
_SHARE = 0.2  # of that fuel, for one plan


def derived_seed(*parts: Any) -> int:
    return int(sha256(json.dumps(parts).encode()).hexdigest()[:7], 16)


class Start:
    """A state to search from, under the patched program and under the base."""

    def __init__(self, name: str, seed: int, tick: int, params: Any, make: Callable[[bool], Engine | None]) -> None:
        self.name, self.seed, self.tick, self.params, self._make = name, seed, tick, params, make

    @cached_property
    def patched(self) -> Engine:
        engine = self._make(True)
        assert engine is not None
        return engine

    @cached_property
    def base(self) -> Engine | None:
        with suppress(Stopped):
            return self._make(False)
        return None


def from_setup(name: str, patched: Loaded, base: Loaded | None, seed: int, params: dict[str, Any]) -> Start:
    def make(is_patched: bool) -> Engine | None:
        loaded = patched if is_patched else base
        if loaded is None:
            return None
        engine = Engine(loaded)
        engine.step([{"kind": "setup", "seed": seed, "params": params}])
        return engine

    return Start(name, seed, 0, params, make)


def _signature(failure: TrialFailure) -> tuple[str, str, str]:
    """What makes two failures the same. Lines move with a patch, and amounts differ from run to run."""
    problem = failure.problem
    error = problem.message.split(":")[0] if problem.message.split(":")[0].isidentifier() else ""
    return problem.kind, problem.call, error


class Search:
    def __init__(self, setting: TrialSetting, effort: float) -> None:
        self.setting, self.effort = setting, effort
        self.inherited: dict[tuple[str, str, str], dict[str, Any]] = {}
        self.peeks: dict[tuple[str, str], tuple[Start, Script]] = {}
        self.sequences = self.ticks = self.fuel = 0

    def _rehearse(self, engine: Engine, script: Script, explain: bool = False) -> TrialReport:
        report = engine.send(PlayScript(self.setting, script, explain))
        self.fuel += report.cost
        return report

    def _up_to(self, engine: Engine | None, script: Script, signature: tuple[str, str, str]) -> Script | None:
        for failure in self._rehearse(engine, script).failures if engine else ():
            if _signature(failure) == signature:
                return {**script, "ticks": script["ticks"][: failure.ticks]}
        return None

    def _judge(self, start: Start, report: TrialReport, excusable: bool = True) -> dict[str, Any] | None:
        """A counterexample, if the sequence failed in a way that the base does not."""
        for peek in report.peeks:
            self.peeks.setdefault(peek, (start, report.script))
        for failure in report.failures:
            signature = _signature(failure)
            script = report.script | {"ticks": report.script["ticks"][: failure.ticks]}
            base = start.base if excusable and signature[0] != "protected" else None
            inherited = self._up_to(base, script, signature) is not None
            if not inherited or signature not in self.inherited:
                script = self._shrunk(start, script, signature)
                inherited = inherited or self._up_to(base, script, signature) is not None
            if not inherited:
                return self._counterexample(start, script, failure)
            if signature not in self.inherited:
                self.inherited[signature] = self._counterexample(start, script, failure)
        return None

    def _shrunk(self, start: Start, script: Script, signature: tuple[str, str, str]) -> Script:
        limit = self.fuel + _FUEL * max(1, self.effort)
        tried: set[str] = set()

        def attempt(candidate: Script) -> Script | None:
            if self.fuel > limit or (text := json.dumps(candidate)) in tried:
                return None
            tried.add(text)
            return self._up_to(start.patched, candidate, signature)

        return shrink(script, start.seed, attempt)

    def _counterexample(self, start: Start, script: Script, failure: TrialFailure) -> dict[str, Any]:
        report = self._rehearse(start.patched, script, explain=True)
        same = [found for found in report.failures if found.problem.kind == failure.problem.kind]
        problem = (same[-1] if same else failure).problem
        where = {"start": start.name, "params": start.params, "setup_seed": start.seed, "tick": start.tick}
        return {**where, "script": script, "steps": _told(start, script, report.outcomes), "problem": problem}

    def retry(self, start: Start, script: Script, excusable: bool = True) -> dict[str, Any] | None:
        return self._judge(start, self._rehearse(start.patched, script), excusable)

    def _play(self, start: Start, plan: Plan, allowance: float) -> dict[str, Any] | None:
        seed = derived_seed(start.seed, plan["dice"]) if plan["variant"] else start.seed
        report = start.patched.send(PlayPlan(self.setting, plan, seed, int(allowance)))
        self.sequences += 1
        self.ticks += len(report.script["ticks"])
        self.fuel += report.cost
        return self._judge(start, report)

    def explore(self, start: Start, aim: Aim) -> dict[str, Any] | None:
        budget, is_first = _FUEL * self.effort, not self.sequences
        limit, found = self.fuel + budget, None
        with drawn(aim, start.seed, max(1, round(_PLANS * self.effort))) as later:
            for plan in chain(opening(aim, start.seed, is_first), later):
                if (found := self._play(start, plan, budget * _SHARE)) or self.fuel > limit:
                    break
        # This one has an allowance of its own: however little effort is left, every rule must fire.
        return found or self._play(
            start, to_the_horizon(aim, start.seed + 1), max(budget, _FUEL * (20 if is_first else 0.4))
        )

    def new_peeks(self) -> list[str]:
        """Reads of another agent's secret that the same steps do not make on the base."""
        return [
            f"{call} reads {field}"
            for (call, field), (start, script) in self.peeks.items()
            if start.base is None or (call, field) not in self._rehearse(start.base, script).peeks
        ]


def _told(start: Start, script: Script, outcomes: list[list[Any]]) -> list[str]:
    """The steps in words."""
    params = ", ".join(f"{name}={value!r}" for name, value in (start.params or {}).items())
    origin = f"the live state at tick {start.tick}" if start.name == "live" else f"setup({params}) on seed {start.seed}"
    steps = [f"start from {origin}" + f", then go on with seed {script['seed']}" * (script["seed"] != start.seed)]
    steps += ["every agent without a step below follows its policy"] * script["crowd"]
    rows = []
    for at, acts in enumerate(script["ticks"]):
        results = outcomes[at] if at < len(outcomes) else ["ok"] * len(acts)
        words = [
            f"{act['agent']} does {act['action']}({', '.join(f'{k}={v!r}' for k, v in act.get('args', {}).items())})"
            + ("" if result == "ok" else f", refused: {result[1]}" if result[0] == "refused" else ", which faults")
            for act, result in zip(acts, results, strict=True)
        ]
        rows.append(
            (
                start.tick + at + 1,
                "; ".join(words) or ("the rules run" if script["crowd"] else "nobody acts; the rules run"),
            )
        )
    for words_of_tick, group in groupby(rows, key=lambda row: row[1]):
        first, *rest = (tick for tick, _ in group)
        steps.append(f"ticks {first} to {rest[-1]}: {words_of_tick}" if rest else f"tick {first}: {words_of_tick}")
    return steps
