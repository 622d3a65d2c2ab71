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
    stretches = [scores[len(scores) * at // count : len(scores) * (at + 1) // count] for at in range(count)]
    return min(math.fsum(stretch) / len(stretch) for stretch in stretches)


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in values.items())


class Kind:
    def __init__(self, definition: Definition, properties: list[Definition], trials: list[Definition]) -> None:
        """Raises ValueError."""
        options = definition.options
        self.definition, self.name, self.properties, self.trials = definition, definition.name, properties, trials
        self.interface = artifacts.interface(
            options.get("sensors", {}),
            options.get("actuators", {}),
            options.get("memory"),
            options.get("instructions", limits.USUAL_INSTRUCTIONS),
        )
        self.threshold, self.needs_test = options.get("threshold"), options.get("needs_test", False)
        if self.threshold is not None and not (type(self.threshold) in (int, float) and abs(self.threshold) < 1e300):
            raise ValueError("threshold must be a finite number")
        if type(self.needs_test) is not bool:
            raise ValueError("needs_test must be True or False")
        if bool(trials) != (self.threshold is not None) or (self.needs_test and not trials):
            raise ValueError(f'a threshold and a @trial(of="{self.name}") go together, and needs_test needs both')
        self.sensors, self.actuators, self.cells = (dict(ranges) for ranges in self.interface[:3])

    @property
    def roots(self) -> list[str]:
        return [found.name for found in (self.definition, *self.properties, *self.trials)]

    def compile(self, source: str) -> artifacts.Program:
        """Raises Invalid."""
        return artifacts.compile_program(source, self.interface)

    def broken(self, before: dict[str, float], after: dict[str, float]) -> Definition | None:
        """The first property that does not hold of one run."""
        for found in self.properties:
            holds = found.function(dict(before), dict(after))
            if type(holds) is not bool:
                raise Misuse(f"the property {found.name} must return True or False, not {kind_of(holds)}")
            if not holds:
                return found
        return None

    def breach(self, program: artifacts.Program, before: dict[str, float]) -> str | None:
        """In words, the property that `program` breaks on these readings."""
        after = dict(zip([*self.actuators, *self.cells], program.run(*before.values()), strict=True))
        found = self.broken(before, after)
        if found is None:
            return None
        return f"it breaks the property {found.name}: with {_listed(before) or 'no sensors'}, it gives {_listed(after)}"

    def examine(self, source: str, cases: Sequence[Any] = ()) -> tuple[artifacts.Program | None, str | None]:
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
            return self.broken(before, after) is None

        found = artifacts.falsify(program, self.interface, holds, given=cases)
        return program, None if found is None else self.breach(program, found)

    def _play(self, trial: Definition, program: artifacts.Program, key: str, held_out: bool) -> float:
        def permit(before: dict[str, float]) -> bool:
            if flaw := self.breach(program, before):
                told = flaw.partition(":")[0] if held_out else flaw  # the readings would give the seeds away
                meter.halt("refused", f"in the trial {trial.name}, {told}")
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
            means[trial.name] = math.fsum([self._play(trial, program, key, held_out) for key in keys]) / count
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
            "properties": {found.name: found.doc for found in self.properties},
            "trials": {found.name: found.doc for found in self.trials},
        }


def _is_score(value: Any) -> bool:
    return type(value) in (int, float, bool) and abs(value) < 1e300


class Machine(Exposed):
    """A program with its memory cells, as a trial or a kind's own function has it."""

    __slots__ = ("_cells", "_kind", "_on_run", "_program", "builder", "id", "site")

    def __init__(self, kind: Kind, program: artifacts.Program, cells: dict[str, float] | None = None) -> None:
        self._kind, self._program = kind, program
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
