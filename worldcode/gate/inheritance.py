"""Decides whether a patch is to blame for a failure that a lane has met.

It is not if the base program fails alike on the same steps. Nor is it if the line at fault is one that the patch left
alone, and a search of the base program meets the same fault there. An honest patch can open one more way to a fault
that the world already had. A person should know of that, so the patch waits.
"""

from contextlib import closing

from ..protocol.errors import Problem
from ..protocol.inputs import WORLD, WORLD_FILE
from ..protocol.requests.gate import Script
from ..protocol.requests.search import GetPosition, OpenLane, Sighting
from .context import GateContext
from .findings import Finding, Signature, signature_of
from .focus import spans_of
from .lanes import Lane
from .schedule import WORK_PER_EFFORT
from .starts import Start, derived_seed

_USUAL_WORK = 400_000  # to look in the base program; a failure that took more than a usual search gets as much again

_Fault = tuple[Signature, str, str]  # a failure's signature, with the call and the text of the line to blame


def _fault(problem: Problem, source: str) -> _Fault:
    lines = source.split("\n")
    text = lines[problem.line - 1].strip() if problem.file == WORLD_FILE and 0 < problem.line <= len(lines) else ""
    return signature_of(problem), problem.call, text


class Inheritance:
    """Examines the failures of one lane. It takes no hint from other lanes, whose progress depends on the effort."""

    def __init__(self, gate: GateContext, start: Start) -> None:
        self.gate = gate
        self.start = start
        self._excused: set[_Fault] = set()

    def examine(self, sighting: Sighting, work_done: int) -> Finding | None:
        """A counterexample for what the lane met after `work_done`, unless the base program has the same fault."""
        gate, problem = self.gate, sighting.problem
        fault = _fault(problem, gate.revision.source)
        if fault in self._excused:
            return None
        signature = signature_of(problem)
        finding = gate.examiner.examine(self.start, sighting.script, only=signature)
        if finding is None or problem.line in gate.changed_lines or problem.kind == "protected":
            return finding
        if not self._is_in_base(finding.script, fault, work_done if work_done > WORK_PER_EFFORT else _USUAL_WORK):
            return finding
        self._excused.add(fault)
        gate.examiner.inherited[signature] = finding  # these steps, in place of any that fail without the patch too
        gate.waits["exposes"] = "it opens a new way to a failure that the world had before"
        return None

    def _is_in_base(self, script: Script, fault: _Fault, work: int) -> bool:
        """Whether a search of the base program, which begins with `script`, meets the fault by whatever steps."""
        gate, base = self.gate, self.start.base
        name = fault[1].partition(" ")[2]
        if base is None or gate.change is None or name not in gate.change.old.pieces:
            return False
        old, program = gate.change.old, base.loaded.program
        opening = OpenLane(
            {"minds": gate.case.minds, "fixed": [], "audited": []},
            derived_seed(self.start.seed, "base"),
            spans_of(old, sorted(old.reach([name]).names)),
            affected=[name],
            scripts=[script],
            waits_long=False,
        )
        with closing(Lane(gate.worker, program, [], base.send(GetPosition()), opening)) as lane:
            lane.until = work
            while lane.report.cost < lane.until:
                lane.explore()
                if any(_fault(met.problem, program["modules"][WORLD]) == fault for met in lane.report.sightings):
                    return True
        return False
