"""The host's handles on the search's lanes, and the workers that run them."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

from ..engine.engine import Engine
from ..engine.process import usable_cores
from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..protocol.inputs import Act, Program
from ..protocol.requests.favours import ListTours, Tour
from ..protocol.requests.gate import ListUnreached
from ..protocol.requests.search import ArgumentValues, Explore, LaneReport, OpenLane, SurveyActs
from ..protocol.steps import Position


class Lessons(NamedTuple):
    """What a lane leaves for the later stages."""

    unreached: set[int]  # the sites on the watched lines that it never ran
    tours: list[Tour]  # its shortest ways to all that the changed code did
    open_acts: dict[str, dict[str, list[Act]]]  # some that each agent can take at its start, by action and agent


class Lane:
    """One search from one position. It has its own copy of the program, so it goes the same way in any worker."""

    def __init__(
        self, worker: Worker, program: Program, watched: Sequence[int], position: Position, opening: OpenLane
    ) -> None:
        self.worker = worker
        self.until = 0  # the cost that it should reach
        self.most_work = math.inf  # that `until` will ever be; at that cost it gives its memory back
        self.survey: SurveyActs | None = None  # asks for the `open_acts` of its lessons
        self.values: ArgumentValues | None = None  # for it to take when it next goes on
        self._has_values = False
        self.report = LaneReport(0, 0, 0, 0, 0, [], [])
        self._engine: Engine | None = None
        self._lessons: Lessons | None = None
        self._recipe = program, watched, position, opening

    def explore(self) -> None:
        """Go on up to `until`, or to the next failure. The lane is opened at its first use, in the calling thread."""
        if self._lessons is not None:
            self.report = self.report._replace(sightings=[])
            return
        if self._engine is None:
            program, watched, position, opening = self._recipe
            self._engine = Engine(Loaded(self.worker, program, watched, feedback=True), position)
            self._engine.send(opening)
        self.report = self._engine.send(Explore(self.until, None if self._has_values else self.values))
        self._has_values = self.values is not None
        if self.report.cost >= self.most_work:
            self.finish()
            self.close()

    def finish(self) -> Lessons:
        """What it has learned. It explores no more afterwards."""
        if self._lessons is None:
            assert self._engine is not None
            unreached, tours = set(self._engine.loaded.send(ListUnreached())), self._engine.send(ListTours())
            self._lessons = Lessons(unreached, tours, self._engine.send(self.survey) if self.survey else {})
        return self._lessons

    def close(self) -> None:
        if self._engine is not None and self.worker.alive:
            self._engine.close()


class Workers:
    """The gate's own worker, and as many more as there are lanes and cores for."""

    def __init__(self, first: Worker, lanes: int) -> None:
        self._all = [first, *(Worker(first.allowance) for _ in range(min(lanes, usable_cores()) - 1))]
        self._threads = ThreadPoolExecutor(len(self._all))

    def for_lane(self, index: int) -> Worker:
        return self._all[index % len(self._all)]

    def explore(self, lanes: Sequence[Lane]) -> None:
        """Have each lane go on: those of one worker in turn, and those of different workers at once."""

        def in_turn(worker: Worker) -> None:
            for lane in lanes:
                if lane.worker is worker:
                    lane.explore()

        others = [self._threads.submit(in_turn, worker) for worker in self._all[1:]]
        in_turn(self._all[0])
        for other in others:
            other.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._all[1:]:
            worker.close()  # this also ends a request that a thread is waiting on
        self._threads.shutdown()
