"""The kinds of artifact that a world declares: how a program for one is examined, measured and run."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import worldcode_artifacts as artifacts
from worldcode_artifacts import limits
from worldcode_artifacts.interfaces import fit_to_range, rest_value
from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.exposure import Exposed
from worldcode_vm.runtime.random import Random
from worldcode_vm.state.shapes import kind_of

from ...protocol.descriptions import KindDescription
from ..definitions import Definition

PRACTICE_SEEDS, HELD_OUT_SEEDS = 3, 5
_STRETCHES = 4
_FUEL_PER_CHARACTER, _FUEL_PER_CASE = 20, 30  # the language draws no fuel itself, and its cache must not show


def sustained(scores: Sequence[float]) -> float:
    """The mean of the worst quarter of a trial, so that no peak can make up for a bad stretch."""
    count = min(_STRETCHES, len(scores))
    stretches = [scores[len(scores) * part // count : len(scores) * (part + 1) // count] for part in range(count)]
    return min(math.fsum(stretch) / len(stretch) for stretch in stretches)


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in values.items())


class Kind:
    """An @artifact with its properties and trials. Raises ValueError if its options are unsound."""

    def __init__(self, definition: Definition, properties: list[Definition], trials: list[Definition]) -> None:
        options = definition.options
        self.definition = definition
        self.name = definition.name
        self.properties = properties
        self.trials = trials
        self.interface = artifacts.interface(
            options.get("sensors", {}),
            options.get("actuators", {}),
            options.get("memory"),
            options.get("instructions", limits.USUAL_INSTRUCTIONS),
        )
        self.threshold = options.get("threshold")
        self.needs_test = options.get("needs_test", False)
        if self.threshold is not None and not (type(self.threshold) in (int, float) and abs(self.threshold) < 1e300):
            raise ValueError("threshold must be a finite number")
        if type(self.needs_test) is not bool:
            raise ValueError("needs_test must be True or False")
        if bool(trials) != (self.threshold is not None) or (self.needs_test and not trials):
            raise ValueError(f'a threshold and a @trial(of="{self.name}") go together, and needs_test needs both')
        self.sensors, self.actuators, self.cells = (dict(ranges) for ranges in self.interface[:3])

    @property
    def roots(self) -> list[str]:
        """The names of the kind's own function, then of its properties and trials."""
        return [definition.name for definition in (self.definition, *self.properties, *self.trials)]

    def compile(self, source: str) -> artifacts.Program:
        """Compile a program for this kind's sensors and actuators. Raises Invalid."""
        return artifacts.compile_program(source, self.interface)

    def _broken_property(self, before: dict[str, float], after: dict[str, float]) -> Definition | None:
        """The first property that does not hold of one run."""
        for check in self.properties:
            holds = check.function(dict(before), dict(after))
            if type(holds) is not bool:
                raise Misuse(f"the property {check.name} must return True or False, not {kind_of(holds)}")
            if not holds:
                return check
        return None

    def breach(self, program: artifacts.Program, before: dict[str, float]) -> str | None:
        """In words, the property that `program` breaks on these readings."""
        after = dict(zip([*self.actuators, *self.cells], program.run(*before.values()), strict=True))
        broken = self._broken_property(before, after)
        if broken is None:
            return None
        return (
            f"it breaks the property {broken.name}: with {_listed(before) or 'no sensors'}, it gives {_listed(after)}"
        )

    def examine(
        self, source: str, cases: Sequence[dict[str, float]] = ()
    ) -> tuple[artifacts.Program | None, str | None]:
        """The program if it compiles, and what is wrong with it. `cases` are counterexamples from outside."""
        meter.charge(_FUEL_PER_CHARACTER * min(len(source), limits.CHARACTERS))
        try:
            program = self.compile(source)
        except artifacts.Invalid as invalid:
            return None, "\n".join(map(str, invalid.problems))
        if not self.properties:
            return program, None

        def holds(before: dict[str, float], after: dict[str, float]) -> bool:
            meter.charge(_FUEL_PER_CASE + program.instructions)
            return self._broken_property(before, after) is None

        counterexample = artifacts.falsify(program, self.interface, holds, given=cases)
        return program, None if counterexample is None else self.breach(program, counterexample)

    def _run_trial(self, trial: Definition, program: artifacts.Program, key: str, held_out: bool) -> float:
        """A program's sustained score in one trial, on the random stream that `key` names."""

        def permit(before: dict[str, float]) -> bool:
            if flaw := self.breach(program, before):
                reason = flaw.partition(":")[0] if held_out else flaw  # the readings would give the seeds away
                meter.halt("refused", f"in the trial {trial.name}, {reason}")
            return True

        machine = Machine(self, program)
        machine._on_run = permit if self.properties else None
        scores = trial.function(machine, Random(key))
        if type(scores) is not list or not scores or not all(map(_is_score, meter.metered(scores))):
            raise Misuse(f"the trial {trial.name} must return a list of finite numbers", "give one score for each tick")
        return sustained(scores)

    def measure(self, program: artifacts.Program, seed: int, held_out: bool) -> dict[str, float]:
        """Each trial's sustained score, as a mean over seeds. Every program meets the same ones, so scores compare."""
        pool, count = ("held out", HELD_OUT_SEEDS) if held_out else ("practice", PRACTICE_SEEDS)
        means = {}
        for trial in self.trials:
            keys = [json.dumps([seed, pool, trial.name, number]) for number in range(count)]
            means[trial.name] = math.fsum([self._run_trial(trial, program, key, held_out) for key in keys]) / count
        return means

    def describe(self) -> KindDescription:
        return {
            "doc": self.definition.doc,
            "sensors": self.sensors,
            "actuators": self.actuators,
            "memory": self.cells,
            "instructions": self.interface.instructions,
            "threshold": self.threshold,
            "needs_test": self.needs_test,
            "properties": {check.name: check.doc for check in self.properties},
            "trials": {trial.name: trial.doc for trial in self.trials},
        }


def _is_score(value: Any) -> bool:
    return type(value) in (int, float, bool) and abs(value) < 1e300


class Machine(Exposed):
    """An artifact's program with its memory cells, as it is handed to a trial or to the kind's own function."""

    __slots__ = ("_cells", "_kind", "_on_run", "_program", "builder", "id", "site")

    def __init__(self, kind: Kind, program: artifacts.Program, cells: dict[str, float] | None = None) -> None:
        self._kind = kind
        self._program = program
        self._cells = [fit_to_range((cells or {}).get(name, 0.0), *ends) for name, ends in kind.cells.items()]
        self._on_run: Callable[[dict[str, float]], bool] | None = None  # says whether the run may take effect
        self.id = self.site = self.builder = None

    def run(self, **sensors: Any) -> dict[str, float]:
        """One tick: every sensor's reading in, and every actuator's setting out."""
        kind = self._kind
        if sensors.keys() != kind.sensors.keys() or not {int, float, bool}.issuperset(map(type, sensors.values())):
            raise Misuse(f"run takes a number for each sensor of {kind.name}", f"they are: {', '.join(kind.sensors)}")
        meter.charge(4 + len(sensors) + self._program.instructions // 4)
        if self._on_run is not None:
            before = {name: fit_to_range(sensors[name], *ends) for name, ends in kind.sensors.items()}
            if not self._on_run(before | dict(zip(kind.cells, self._cells, strict=True))):
                return {name: rest_value(*ends) for name, ends in kind.actuators.items()}
        outputs = self._program.run(*map(sensors.__getitem__, kind.sensors), *self._cells)
        self._cells = list(outputs[len(kind.actuators) :])
        return dict(zip(kind.actuators, outputs, strict=False))
