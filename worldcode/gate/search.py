"""Searches sequences of ticks for a broken invariant or a fault."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from itertools import chain, groupby
from typing import Any, NamedTuple

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Stopped
from ..protocol.errors import Problem
from ..protocol.gate_reports import Counterexample
from ..protocol.requests.gate import (
    Plan,
    PlayPlan,
    PlayScript,
    Script,
    ScriptedAct,
    TrialFailure,
    TrialReport,
    TrialSetting,
)
from ..protocol.steps import Outcome
from .lookahead import drawn
from .plans import SearchTarget, opening, to_the_horizon
from .shrinker import shrink

_FUEL = 8_000_000  # for each start, at an effort of 1
_PLANS = 24  # likewise; small worlds reach this first
_SHARE = 0.2  # of that fuel, for one plan

_Signature = tuple[str, str, str]


def derived_seed(*parts: int | str) -> int:
    """A seed that follows from `parts` alone."""
    return int(sha256(json.dumps(parts).encode()).hexdigest()[:7], 16)


class Start:
    """A state to search from, under the patched program and under the base."""

    def __init__(
        self, name: str, seed: int, tick: int, params: dict[str, Any] | None, make: Callable[[bool], Engine | None]
    ) -> None:
        """`make(True)` gives an engine at this state under the patched program, and `make(False)` under the base."""
        self.name, self.seed, self.tick, self.params = name, seed, tick, params
        self._make = make

    @cached_property
    def patched(self) -> Engine:
        engine = self._make(True)
        assert engine is not None
        return engine

    @cached_property
    def base(self) -> Engine | None:
        """None if there is no base program, or it cannot reach this state."""
        with suppress(Stopped):
            return self._make(False)
        return None


def from_setup(name: str, patched: Loaded, base: Loaded | None, seed: int, params: dict[str, Any]) -> Start:
    """The state that setup builds from this seed and these parameters."""

    def make(is_patched: bool) -> Engine | None:
        loaded = patched if is_patched else base
        if loaded is None:
            return None
        engine = Engine(loaded)
        engine.step([{"kind": "setup", "seed": seed, "params": params}])
        return engine

    return Start(name, seed, 0, params, make)


class Finding(NamedTuple):
    """A script that fails, shrunk as far as it would go."""

    start: Start
    script: Script
    steps: list[str]  # in words
    problem: Problem

    def to_json(self, locate: Callable[[Problem], Problem]) -> Counterexample:
        return {
            "start": self.start.name,
            "params": self.start.params,
            "setup_seed": self.start.seed,
            "tick": self.start.tick,
            "script": self.script,
            "steps": self.steps,
            "problem": locate(self.problem).to_json(),
        }


def _signature(failure: TrialFailure) -> _Signature:
    """What makes two failures the same. Lines move with a patch, and amounts differ from run to run."""
    problem = failure.problem
    error = problem.message.split(":")[0] if problem.message.split(":")[0].isidentifier() else ""
    return problem.kind, problem.call, error


class Search:
    """Plays trials on a patched program, and counts what they cost. A failure that the base has too is excused."""

    def __init__(self, setting: TrialSetting, effort: float) -> None:
        self.setting, self.effort = setting, effort
        self.inherited: dict[_Signature, Finding] = {}  # failures that the base program has too
        self.peeks: dict[tuple[str, str], tuple[Start, Script]] = {}  # where each read of a secret was seen
        self.sequences = self.ticks = self.fuel = 0

    def _play_script(self, engine: Engine, script: Script, explain: bool = False) -> TrialReport:
        report = engine.send(PlayScript(self.setting, script, explain))
        self.fuel += report.cost
        return report

    def _up_to(self, engine: Engine | None, script: Script, signature: _Signature) -> Script | None:
        """The script, cut after the tick that fails with `signature`; or None if it does not fail so."""
        for failure in self._play_script(engine, script).failures if engine else ():
            if _signature(failure) == signature:
                return {**script, "ticks": script["ticks"][: failure.ticks]}
        return None

    def _new_failure(self, start: Start, report: TrialReport, excusable: bool = True) -> Finding | None:
        """The first failure of a trial that the base program does not have too. Without `excusable`, any counts."""
        for peek in report.peeks:
            self.peeks.setdefault(peek, (start, report.script))
        for failure in report.failures:
            signature = _signature(failure)
            script: Script = {**report.script, "ticks": report.script["ticks"][: failure.ticks]}
            base = start.base if excusable and signature[0] != "protected" else None
            inherited = self._up_to(base, script, signature) is not None
            if not inherited or signature not in self.inherited:
                script = self._shrunk(start, script, signature)
                inherited = inherited or self._up_to(base, script, signature) is not None
            if not inherited:
                return self._finding(start, script, failure)
            if signature not in self.inherited:
                self.inherited[signature] = self._finding(start, script, failure)
        return None

    def _shrunk(self, start: Start, script: Script, signature: _Signature) -> Script:
        """A shorter script with the same failure. Shrinking has its own allowance of fuel."""
        limit = self.fuel + _FUEL * max(1, self.effort)
        tried: set[str] = set()

        def attempt(candidate: Script) -> Script | None:
            if self.fuel > limit or (text := json.dumps(candidate)) in tried:
                return None
            tried.add(text)
            return self._up_to(start.patched, candidate, signature)

        return shrink(script, start.seed, attempt)

    def _finding(self, start: Start, script: Script, failure: TrialFailure) -> Finding:
        """Play a shrunk script once more, to find the line at fault and put its steps into words."""
        report = self._play_script(start.patched, script, explain=True)
        alike = [other for other in report.failures if other.problem.kind == failure.problem.kind]
        problem = (alike[-1] if alike else failure).problem
        return Finding(start, script, _steps_in_words(start, script, report.outcomes), problem)

    def retry(self, start: Start, script: Script, excusable: bool = True) -> Finding | None:
        """Play a stored script, and give its failure if it still has one."""
        return self._new_failure(start, self._play_script(start.patched, script), excusable)

    def _play_plan(self, start: Start, plan: Plan, allowance: float) -> Finding | None:
        seed = derived_seed(start.seed, plan["dice"]) if plan["variant"] else start.seed
        report = start.patched.send(PlayPlan(self.setting, plan, seed, int(allowance)))
        self.sequences += 1
        self.ticks += len(report.script["ticks"])
        self.fuel += report.cost
        return self._new_failure(start, report)

    def explore(self, start: Start, target: SearchTarget) -> Finding | None:
        """Play plans from `start` until one fails in a new way, or this start's fuel is spent."""
        budget = _FUEL * self.effort
        limit = self.fuel + budget
        is_first = not self.sequences
        with drawn(target, start.seed, max(1, round(_PLANS * self.effort))) as random_plans:
            for plan in chain(opening(target, start.seed, is_first), random_plans):
                if finding := self._play_plan(start, plan, budget * _SHARE):
                    return finding
                if self.fuel > limit:
                    break
        # This one has an allowance of its own: however little effort is left, every rule must fire.
        allowance = max(budget, _FUEL * (20 if is_first else 0.4))
        return self._play_plan(start, to_the_horizon(target, start.seed + 1), allowance)

    def new_peeks(self) -> list[str]:
        """Reads of another agent's secret that the same steps do not make on the base."""
        return [
            f"{call} reads {field}"
            for (call, field), (start, script) in self.peeks.items()
            if start.base is None or (call, field) not in self._play_script(start.base, script).peeks
        ]


def _act_in_words(act: ScriptedAct, outcome: Outcome) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in act.get("args", {}).items())
    words = f"{act['agent']} does {act['action']}({arguments})"
    if outcome == "ok":
        return words
    return f"{words}, refused: {outcome[1]}" if outcome[0] == "refused" else f"{words}, which faults"


def _steps_in_words(start: Start, script: Script, outcomes: list[list[Outcome]]) -> list[str]:
    """A script as a person reads it. Ticks in a row that read the same are one step."""
    params = ", ".join(f"{name}={value!r}" for name, value in (start.params or {}).items())
    origin = f"the live state at tick {start.tick}" if start.name == "live" else f"setup({params}) on seed {start.seed}"
    if script["seed"] != start.seed:
        origin += f", then go on with seed {script['seed']}"
    steps = [f"start from {origin}"]
    if script["crowd"]:
        steps.append("every agent without a step below follows its policy")
    idle = "the rules run" if script["crowd"] else "nobody acts; the rules run"
    words_by_tick = {}
    for index, acts in enumerate(script["ticks"]):
        results: list[Outcome] = outcomes[index] if index < len(outcomes) else ["ok"] * len(acts)
        words = "; ".join(_act_in_words(act, outcome) for act, outcome in zip(acts, results, strict=True))
        words_by_tick[start.tick + index + 1] = words or idle
    for words, (first, *rest) in groupby(words_by_tick, key=words_by_tick.__getitem__):
        steps.append(f"ticks {first} to {rest[-1]}: {words}" if rest else f"tick {first}: {words}")
    return steps
