"""Plays earlier counterexamples on a patch, each from the start that it was found on."""

import json

from ..engine.worker import Stopped
from ..protocol.inputs import ATTEMPT
from ..protocol.side_records import StoredCounterexample
from .context import GateContext
from .findings import Examiner, Finding
from .reports import patch_input
from .starts import Start, from_position, from_setup

_GROUP_FUEL = 1_500_000  # no further script of a group is begun once this is spent
_SCRIPT_FUEL = 8_000_000
_FUEL_PER_BYTE = 2  # of a state that is built for a script


class Retrials:
    """The earlier counterexamples of one case."""

    def __init__(self, gate: GateContext) -> None:
        self.gate = gate
        self.count = 0  # of those that were played
        self._start_fuel = 0
        # What other branches happen to have found can refuse a patch, but adds no inherited failure to its report.
        self._of_shared = Examiner(gate.examiner.setting)
        self._of_shared.changed_lines = gate.examiner.changed_lines
        self._of_shared.peeks = gate.examiner.peeks  # its steps count as exercising the patch, so its audits count too
        self._starts: dict[str, Start | None] = {
            json.dumps([start.name, start.seed, start.params]): start for start in gate.starts
        }

    def run(self) -> Finding | None:
        """The first failure that the patch is to blame for.

        Those that an agent may hear of come first. Each group has its own fuel, so neither a private counterexample
        nor one from another branch decides which of the others are played.
        """
        case = self.gate.case
        sources = (case.counterexamples, self.gate.examiner), (case.shared_counterexamples, self._of_shared)
        for is_public in (True, False):
            for kept, examiner in sources:
                group = [earlier for earlier in reversed(kept) if (earlier["start"] == "defaults") == is_public]
                if finding := self._run_group(group, examiner):
                    return finding
        return None

    def _run_group(self, group: list[StoredCounterexample], examiner: Examiner) -> Finding | None:
        actions = {ATTEMPT, *self.gate.analysis.named("action")}
        limit = examiner.fuel + self._start_fuel + _GROUP_FUEL
        for earlier in group:
            if examiner.fuel + self._start_fuel > limit:
                break
            script = earlier["script"]
            if all(act["action"] in actions for acts in script["ticks"] for act in acts if act["kind"] == "act"):
                self.count += 1
                finding = examiner.examine(self._start_of(earlier), script, allowance=_SCRIPT_FUEL)
                # One that was inherited may still be the world's fault. The search plays it too, and decides.
                if finding and ("passed" not in earlier or self._is_in_the_patch(finding)):
                    return finding
        return None

    def _is_in_the_patch(self, finding: Finding) -> bool:
        return finding.problem.kind != "invariant" and finding.problem.line in self.gate.changed_lines

    def _start_of(self, earlier: StoredCounterexample) -> Start:
        """The state that it was found on; or if the patched program cannot have that, this case's start of its kind."""
        gate, name = self.gate, earlier["start"]
        start = None
        if name != "live" and "setup_seed" in earlier:
            defaults = {key: parameter["default"] for key, parameter in gate.patched.parameters.items()}
            params = defaults | {key: value for key, value in earlier.get("params", {}).items() if key in defaults}
            new_world = from_setup(name, gate.patched, gate.base, earlier["setup_seed"], params)
            start = self._built(json.dumps([name, new_world.seed, params]), new_world)
        elif earlier.get("commit", "") in gate.case.earlier_states:
            start = self._built(earlier["commit"], self._at_commit(earlier["commit"]))
        if start is not None:
            return start
        # A private script never falls back on a start that an agent may hear of.
        return next((start for start in gate.starts if start.name == name), gate.starts[-1])

    def _built(self, key: str, start: Start) -> Start | None:
        """The one start with this key, or None if it cannot be built."""
        if key not in self._starts:
            try:
                self._start_fuel += _FUEL_PER_BYTE * len(start.patched.dump())
                self._starts[key] = start
            except Stopped:
                self._starts[key] = None
        return self._starts[key]

    def _at_commit(self, commit: str) -> Start:
        gate = self.gate
        assert gate.base is not None
        patch = patch_input("", None, "", "", gate.revision.migration, gate.case.amend)
        return from_position(gate.patched, gate.base, gate.case.earlier_states[commit], patch, commit)
