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
from ..protocol.long_work import doing
from ..protocol.progress import SearchProgress
from ..protocol.requests.gate import Script
from ..protocol.requests.search import ArgumentValues, GetPosition, OpenLane, SurveyActs
from ..protocol.steps import BULKY_STATE, Position
from . import schedule
from .context import GateContext
from .findings import Finding
from .focus import focus_of
from .inheritance import Inheritance
from .lanes import Lane, Workers
from .starts import Start, derived_seed, from_setup, rivals_of

_POLICIES_FUEL = 500_000  # for the run in which all follow their policies, at an effort of 1
_HORIZON_FUEL = 160_000_000, 3_200_000  # for every rule to fire: from the first start, and from each other
_PLAIN_RUNS_ROUND = 2  # of the later starts; they may be large, and most faults show sooner in a new world
_HYPOTHESIS_ROUND = 4  # the lanes take Hypothesis's values at this round; it draws them during the earlier ones
_ROUNDS_FOR_A_PUBLIC_FINDING = 2
_LARGE_STATE, _LARGE_START_DISCOUNT = 100_000, 6  # a lane from a state of more bytes gets that much less work
_FUEL_PER_WORK = 2


class _Track(NamedTuple):
    """A lane, with where it began and what examines its failures."""

    lane: Lane
    start: Start
    inheritance: Inheritance
    is_large: bool  # beside a new world, where the same work buys many more ticks


def _drawn_values(gate: GateContext) -> ArgumentValues:
    from .argument_values import draw_values  # Hypothesis takes as long to import as the first rounds take to play

    return draw_values(gate.patched.description, derived_seed(gate.case.seed, "values"))


class Search:
    """The search of one patch, or of one whole world."""

    def __init__(self, gate: GateContext) -> None:
        self.gate = gate
        self._tracks: list[_Track] = []
        self._unplayed_starts = gate.starts  # those that have yet to have their plain runs
        self._positions: dict[Start, Position] = {}
        self._effort = math.inf if gate.case.minutes else gate.case.effort
        self._values: Future[ArgumentValues] | None = None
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
            finding = self._plain_runs(self.gate.starts[:1]) or self._in_rounds(workers, drawing)
            finding = finding or self._plain_runs(self._unplayed_starts)
            if finding is None:
                self._hand_on()
            return finding

    def _hand_on(self) -> None:
        """Give the later stages what the lanes have learned, before their workers go."""
        gate = self.gate
        gate.unreached = [track.lane.finish().unreached for track in self._tracks]
        for track in self._tracks[: len(gate.starts)] if gate.change else ():
            lessons = track.lane.finish()
            gate.tours[track.start.name] = lessons.tours
            gate.open_acts |= lessons.open_acts

    def _plain_runs(self, starts: list[Start]) -> Finding | None:
        """From each start, leave the world to its policies, and then to its rules until every one has fired."""
        gate = self.gate
        rules = [definition for (role, _), definition in gate.analysis.definitions.items() if role == "rule"]
        self._unplayed_starts = [start for start in self._unplayed_starts if start not in starts]
        for start in starts:
            horizon = max([rule.get("every", 1) - start.tick % rule.get("every", 1) for rule in rules], default=1)
            runs = (
                (True, min(2 * horizon + 20, 1_000), 1 + int(_POLICIES_FUEL * min(self._effort, 20))),
                (False, min(horizon, 1_000_000), _HORIZON_FUEL[0 if start is gate.starts[0] else 1]),
            )
            for crowd, ticks, allowance in runs:
                script = Script(seed=start.seed, crowd=crowd, cast=[], ticks=[[]] * ticks)
                with doing(f"playing the {'policies' if crowd else 'rules'} ({start.name})"):
                    finding = gate.examiner.examine(start, script, allowance=allowance)
                if finding:
                    return finding
        return None

    def _in_rounds(self, workers: Workers, drawing: ThreadPoolExecutor) -> Finding | None:
        """Play the rounds. An agent may be told only of a failure in a new world, so one elsewhere ends them later."""
        gate = self.gate
        private: Finding | None = None
        last_round = math.inf
        for current in schedule.rounds(len(gate.starts), self._effort):
            while len(self._tracks) < current.lanes:
                self._tracks.append(self._new_track(workers))
            tracks = [track for track in self._tracks if private is None or not gate.is_private(track.start.name)]
            self._hand_out(current, tracks, self._values_for(current, drawing))
            for finding in self._findings(workers, tracks):
                if not gate.is_private(finding.start.name) or gate.is_private("defaults"):
                    return finding
                private = private or finding
            if current.number == _PLAIN_RUNS_ROUND and private is None:
                private = self._plain_runs(self._unplayed_starts)
            if private is not None:
                last_round = min(last_round, current.number + _ROUNDS_FOR_A_PUBLIC_FINDING)
            self._show_progress()
            if current.number >= last_round or self._is_over():
                break
        return private

    def _values_for(self, current: schedule.Round, drawing: ThreadPoolExecutor) -> ArgumentValues | None:
        """Hypothesis's values, from its round on. It starts to draw them a round earlier, while the lanes play."""
        first_round = _HYPOTHESIS_ROUND - 1 if self._effort >= schedule.SMALL_EFFORT else _HYPOTHESIS_ROUND
        if self._values is None and current.number >= first_round:
            self._values = drawing.submit(_drawn_values, self.gate)
        return self._values.result() if self._values and current.number >= _HYPOTHESIS_ROUND else None

    @staticmethod
    def _hand_out(current: schedule.Round, tracks: list[_Track], values: ArgumentValues | None) -> None:
        """Give each lane its share of a round."""
        for track in tracks:
            track.lane.values = values
            track.lane.until += current.share // _LARGE_START_DISCOUNT if track.is_large else current.share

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
            self._positions[start] = self._position_of(start)
        # An agent may hear of what a lane finds from a new world, so that lane learns nothing from other starts.
        scripts = [earlier["script"] for earlier in gate.case.counterexamples if earlier["start"] == start.name]
        dice = derived_seed(start.seed, "lane", index)
        size, first_size = (len(self._positions[each]["state"]) for each in (start, first))
        is_large = size > max(_LARGE_STATE, 20 * first_size)
        # Tours stop where the usual effort does, so that a greater one has the same and finds as much in them.
        usual_work = schedule.WORK_PER_EFFORT // schedule.lanes_at(len(gate.starts), 1)
        tours_until = usual_work // (_LARGE_START_DISCOUNT if is_large else 1) if extra < 0 and gate.change else 0
        setting, author = gate.examiner.setting, gate.case.author
        opening = OpenLane(setting, dice, *self._focus, scripts, index == 0, author, tours_until)
        # A process seldom gives memory back, so bulky states take turns in the one that holds the starts.
        worker = gate.worker if size > BULKY_STATE else workers.for_lane(index)
        lane = Lane(worker, gate.patched.program, gate.changed_lines, self._positions[start], opening)
        if is_large:  # its first tick may cost more than all its shares
            lane.most_work = schedule.most_for_a_lane(len(gate.starts), self._effort) / _LARGE_START_DISCOUNT
        if extra < 0 and gate.change and author is not None and start.name == "live":
            agents = [author, *rivals_of(author, start.patched.agents())]
            lane.survey = SurveyActs(gate.change.affected("action"), agents)
        return _Track(lane, start, Inheritance(gate, start), is_large)

    def _position_of(self, start: Start) -> Position:
        """A start's position. What it has in common with the case's own is held once, as it may be very large."""
        position, live = start.patched.send(GetPosition()), self.gate.case.position
        for part in ("state", "news"):
            if live is not None and position[part] == live[part]:
                position[part] = live[part]
        return position

    def _findings(self, workers: Workers, tracks: list[_Track]) -> Iterator[Finding]:
        """Run each lane to the end of its share or to a finding. Those from a new world come first."""
        while tracks:
            with doing(f"{self.sequences:,} sequences so far"):
                workers.explore([track.lane for track in tracks])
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
        reports = [track.lane.report for track in self._tracks if not track.is_large]
        is_exhausted = all(report.last_discovery < report.cost / 5 for report in reports)
        return is_exhausted and sum(report.cost for report in reports) >= self._effort * schedule.WORK_PER_EFFORT / 4
