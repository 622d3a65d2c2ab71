"""Searches for ticks that break an invariant or fault: it runs the lanes in rounds, and examines what they meet.

No lane hears of another, and their failures are examined in a fixed order. So neither the clock nor the number of cores
has a part in the verdict.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ..engine.worker import Stopped
from ..protocol.progress import SearchProgress
from ..protocol.requests.gate import Script
from ..protocol.requests.search import ArgumentValues, GetPosition, OpenLane
from ..protocol.steps import Position
from . import schedule
from .context import GateContext
from .findings import Finding
from .focus import focus_of
from .inheritance import Inheritance
from .lanes import Lane, Workers
from .starts import Start, derived_seed, from_setup

_POLICIES_FUEL = 1_000_000  # for the run in which all follow their policies, at an effort of 1
_HORIZON_FUEL = 160_000_000, 3_200_000  # for every rule to fire: from the first start, and from each other
_HYPOTHESIS_ROUND = 4  # the lanes take Hypothesis's values at this round; it draws them during the earlier ones
_ROUNDS_FOR_A_PUBLIC_FINDING = 2
_FUEL_PER_WORK = 2


class _Track(NamedTuple):
    """A lane, with where it began and what examines its failures."""

    lane: Lane
    start: Start
    inheritance: Inheritance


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
        self._focus = focus_of(gate.analysis, gate.change)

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
            is_soon_needed = current.number == _HYPOTHESIS_ROUND - 1 and self._effort >= schedule.SMALL_EFFORT
            if values is None and (is_soon_needed or current.number == _HYPOTHESIS_ROUND):
                values = drawing.submit(_drawn_values, gate)
            tracks = [track for track in self._tracks if private is None or not gate.is_private(track.start.name)]
            for track in tracks:
                if values and current.number >= _HYPOTHESIS_ROUND:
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
        dice = derived_seed(start.seed, "lane", index)
        opening = OpenLane(gate.examiner.setting, dice, *self._focus, scripts, waits_long=index == 0)
        lane = Lane(workers.for_lane(index), gate.patched.program, gate.changed_lines, self._positions[start], opening)
        return _Track(lane, start, Inheritance(gate, start))

    def _findings(self, workers: Workers, tracks: list[_Track]) -> Iterator[Finding]:
        """Run each lane to the end of its share or to a finding. Those from a new world come first."""
        while tracks:
            workers.run([track.lane for track in tracks], Lane.explore)
            unfinished = []
            for track in sorted(tracks, key=lambda track: self.gate.is_private(track.start.name)):
                report = track.lane.report
                self.gate.examiner.peeks.update(report.peeks)
                findings = (track.inheritance.examine(sighting, report.cost) for sighting in report.sightings)
                finding = next(filter(None, findings), None)
                if finding is not None:
                    yield finding
                elif report.cost < track.lane.until:
                    unfinished.append(track)
            tracks = unfinished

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
