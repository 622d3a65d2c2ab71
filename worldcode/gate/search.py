"""Searches for ticks that break an invariant or fault: it runs the lanes in rounds, and examines what they meet.

No lane hears of another, and their failures are examined in a fixed order. So neither the clock nor the number of cores
has a part in the verdict.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

from ..engine.worker import Stopped
from ..protocol.errors import Problem
from ..protocol.inputs import WORLD, WORLD_FILE
from ..protocol.progress import SearchProgress
from ..protocol.requests.gate import Script
from ..protocol.requests.search import ArgumentValues, GetPosition, OpenLane, Sighting
from ..protocol.steps import Position
from . import schedule
from .analysis import ProgramAnalysis
from .context import GateContext
from .findings import Finding, Signature, signature_of
from .lanes import Lane, Workers
from .starts import Start, derived_seed, from_setup

_POLICIES_FUEL = 1_000_000  # for the run in which all follow their policies, at an effort of 1
_HORIZON_FUEL = 160_000_000, 3_200_000  # for every rule to fire: from the first start, and from each other
_HYPOTHESIS_ROUND = 3  # the lanes take Hypothesis's values at this round; it draws them during the earlier ones
_ROUNDS_FOR_A_PUBLIC_FINDING = 2
_LEAST_BASE_SEARCH = 600_000  # of work, to look in the base program for a failure
_FUEL_PER_WORK = 4

_Fault = tuple[Signature, str, str]  # a failure's signature, with the call and the text of the line to blame


class _Track(NamedTuple):
    """A lane, with what the host knows of it."""

    lane: Lane
    start: Start
    excused: set[_Fault]  # in code that the patch left alone, and known to be in the base program too


def _fault(problem: Problem, source: str) -> _Fault:
    lines = source.split("\n")
    text = lines[problem.line - 1].strip() if problem.file == WORLD_FILE and 0 < problem.line <= len(lines) else ""
    return signature_of(problem), problem.call, text


def _lines_of(analysis: ProgramAnalysis, names: list[str]) -> list[tuple[int, int]]:
    pieces = (analysis.pieces[name] for name in names if name in analysis.pieces)
    return [(piece.lines[0], piece.lines[1]) for piece in pieces if piece.kind == "def"]


def _drawn_values(gate: GateContext) -> ArgumentValues:
    from .argument_values import draw_values  # Hypothesis takes as long to import as the first rounds take to play

    return draw_values(gate.patched.description, derived_seed(gate.case.seed, "values"))


class Search:
    """The search of one patch, or of one whole world."""

    def __init__(self, gate: GateContext) -> None:
        self.gate = gate
        self._tracks: list[_Track] = []
        self._positions: dict[Start, Position] = {}
        self._effort = math.inf if gate.case.minutes else gate.case.effort
        self._began = time.monotonic()
        analysis, change = gate.analysis, gate.change
        if change is None:
            self._focus, self._affected = [], [name for _, name in analysis.definitions]
        else:
            changed = set(change.changed)
            users = [name for name, piece in analysis.pieces.items() if not changed.isdisjoint(piece.uses)]
            constants = {name for name in changed if name in analysis.pieces and analysis.pieces[name].kind == "value"}
            users = [name for name in users if not constants.isdisjoint(analysis.pieces[name].uses)]
            self._focus = _lines_of(analysis, [*change.changed, *users])
            code = {name for name in changed if not change.is_only("field", name)}
            self._affected = [
                name for _, name in analysis.definitions if not code.isdisjoint(analysis.reach([name]).names)
            ]

    @property
    def sequences(self) -> int:
        return self.gate.examiner.sequences + sum(track.lane.report.sequences for track in self._tracks)

    @property
    def ticks(self) -> int:
        return self.gate.examiner.ticks + sum(track.lane.report.ticks for track in self._tracks)

    @property
    def fuel(self) -> int:
        """All the work done, in units of fuel."""
        return self.gate.examiner.fuel + _FUEL_PER_WORK * sum(track.lane.report.cost for track in self._tracks)

    def run(self) -> Finding | None:
        """The first failure that the patch is to blame for, if the effort is enough to find one."""
        lanes = 1 if self._effort < schedule.SMALL_EFFORT else schedule.lanes_at(len(self.gate.starts), self._effort)
        with Workers(self.gate.worker, lanes) as workers, ThreadPoolExecutor(1) as drawing:
            for start, script, allowance in self._plain_runs():
                if finding := self.gate.examiner.examine(start, script, allowance=allowance):
                    return finding
            finding = self._in_rounds(workers, drawing)
            if finding is None:
                self.gate.unreached = [track.lane.unreached() for track in self._tracks]
            return finding

    def _plain_runs(self) -> Iterator[tuple[Start, Script, int]]:
        """From each start, the world left to its policies and left to its rules, with the fuel that each may take.

        However small the effort, every rule must fire.
        """
        rules = [definition for (role, _), definition in self.gate.analysis.definitions.items() if role == "rule"]
        periods = [rule.get("every", 1) for rule in rules]
        for index, start in enumerate(self.gate.starts):
            horizon = max([period - start.tick % period for period in periods], default=1)
            with_policies = Script(seed=start.seed, crowd=True, cast=[], ticks=[[]] * min(2 * horizon + 20, 1_000))
            yield start, with_policies, 1 + int(_POLICIES_FUEL * min(self._effort, 20))
            idle = Script(seed=start.seed, crowd=False, cast=[], ticks=[[]] * min(horizon, 1_000_000))
            yield start, idle, _HORIZON_FUEL[min(index, 1)]

    def _in_rounds(self, workers: Workers, drawing: ThreadPoolExecutor) -> Finding | None:
        gate = self.gate
        values: Future[ArgumentValues] | None = None
        private: Finding | None = None
        last_round = math.inf
        for current in schedule.rounds(len(gate.starts), self._effort):
            while len(self._tracks) < current.lanes:
                self._tracks.append(self._new_track(workers))
            if current.number == _HYPOTHESIS_ROUND - 1 and self._effort >= schedule.SMALL_EFFORT:
                values = drawing.submit(_drawn_values, gate)
            tracks = [track for track in self._tracks if private is None or not gate.is_private(track.start.name)]
            for track in tracks:
                if (
                    values
                    and current.number >= _HYPOTHESIS_ROUND
                    and (current.number == _HYPOTHESIS_ROUND or not track.lane.until)
                ):
                    track.lane.values = values.result()
                track.lane.until += current.share
            for finding in self._findings(workers, tracks):
                if not gate.is_private(finding.start.name) or gate.is_private("defaults"):
                    return finding
                if private is None:
                    # An agent may be told only of a failure in a new world, so that is looked for a little longer.
                    private, last_round = finding, current.number + _ROUNDS_FOR_A_PUBLIC_FINDING
            self._show_progress()
            if current.number >= last_round or self._is_over():
                break
        return private

    def _new_track(self, workers: Workers) -> _Track:
        """The next lane. Each start has one, and further ones take turns between new worlds and the other starts."""
        gate, index = self.gate, len(self._tracks)
        first, others = gate.starts[0], gate.starts[1:]
        start = gate.starts[index] if index < len(gate.starts) else first
        extra = index - len(gate.starts)
        if extra >= 0 and extra % 2 and others:
            start = others[-1 - extra // 2 % len(others)]
        elif extra >= 0 and first.params is not None:
            other_setup = from_setup(first.name, gate.patched, gate.base, derived_seed(first.seed, index), first.params)
            with suppress(Stopped):
                self._positions[other_setup] = other_setup.patched.send(GetPosition())
                start = other_setup
        if start not in self._positions:
            self._positions[start] = start.patched.send(GetPosition())
        # An agent may hear of what a lane finds from a new world, so that lane learns nothing from other starts.
        scripts = [earlier["script"] for earlier in gate.case.counterexamples if earlier["start"] == start.name]
        opening = OpenLane(
            gate.examiner.setting,
            derived_seed(start.seed, "lane", index),
            self._focus,
            self._affected,
            scripts,
            index == 0,
        )
        lane = Lane(workers.for_lane(index), gate.patched.program, gate.changed_lines, self._positions[start], opening)
        return _Track(lane, start, set())

    def _findings(self, workers: Workers, tracks: list[_Track]) -> Iterator[Finding]:
        """Run each lane to the end of its share or to a finding. Those from a new world come first."""
        while tracks:
            workers.run([track.lane for track in tracks], Lane.explore)
            unfinished = []
            for track in sorted(tracks, key=lambda track: self.gate.is_private(track.start.name)):
                report = track.lane.report
                self.gate.examiner.peeks += [
                    ((call, field), track.start, script) for call, field, script in report.peeks
                ]
                finding = next(filter(None, (self._examine(track, sighting) for sighting in report.sightings)), None)
                if finding is not None:
                    yield finding
                elif report.cost < track.lane.until:
                    unfinished.append(track)
            tracks = unfinished

    def _examine(self, track: _Track, sighting: Sighting) -> Finding | None:
        """A counterexample for what a lane met, unless the base program has the same fault."""
        gate, problem = self.gate, sighting.problem
        fault = _fault(problem, gate.revision.source)
        if fault in track.excused:
            return None
        signature = signature_of(problem)
        finding = gate.examiner.examine(track.start, sighting.script, only=signature)
        if problem.line in gate.changed_lines or problem.kind == "protected":
            return finding
        if finding is not None:
            if not self._is_in_base(track, finding.script, problem, fault):
                return finding
            gate.examiner.inherited.setdefault(signature, finding)
        if signature in gate.examiner.inherited:
            track.excused.add(fault)
        return None

    def _is_in_base(self, track: _Track, script: Script, problem: Problem, fault: _Fault) -> bool:
        """Whether a search of the base program meets the same fault on the same line, by whatever steps.

        An honest patch can open one more way to a fault that the world already had.
        """
        gate, base = self.gate, track.start.base
        name = problem.call.partition(" ")[2]
        if base is None or gate.change is None or name not in gate.change.old.pieces:
            return False
        old, program = gate.change.old, base.loaded.program
        dice = derived_seed(track.start.seed, "base")
        setting = gate.examiner.setting | {"fixed": [], "audited": []}
        opening = OpenLane(setting, dice, _lines_of(old, sorted(old.reach([name]).names)), [name], [script], False)
        with closing(Lane(gate.worker, program, [], base.send(GetPosition()), opening)) as lane:
            lane.until = max(_LEAST_BASE_SEARCH, track.lane.report.cost)
            while lane.report.cost < lane.until:
                lane.explore()
                if any(_fault(met.problem, program["modules"][WORLD]) == fault for met in lane.report.sightings):
                    return True
        return False

    def _show_progress(self) -> None:
        if self.gate.case.progress:
            states = sum(track.lane.report.states for track in self._tracks)
            self.gate.case.progress(SearchProgress(time.monotonic() - self._began, self.sequences, self.ticks, states))

    def _is_over(self) -> bool:
        """Whether the minutes are up; or, with an effort, whether a small world has long had nothing new to show."""
        if self.gate.case.minutes:
            return time.monotonic() - self._began >= 60 * self.gate.case.minutes
        reports = [track.lane.report for track in self._tracks]
        is_exhausted = all(report.last_discovery < report.cost / 5 for report in reports)
        return is_exhausted and sum(report.cost for report in reports) >= self._effort * schedule.WORK_PER_EFFORT / 4
