"""Hands a sweep's runs to a crew, and follows them to their ends."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack

from worldcode_library import commits
from worldcode_library.store import Store

from ...engine import sandbox
from ...protocol.progress import SweepProgress
from . import endings
from .endings import Outcome
from .jobs import Envelope, Job
from .shared_budget import charged
from .worker_pools import Crew

_BEAT = 0.5  # seconds
_LONGEST_LOOK = 60  # seconds to wait for workers that are looking whether their arm has halted


def _ticks_done(store: Store, job: Job) -> int:
    head = store.head(job.branch)
    return min(commits.link(store, head).tick, job.last_tick) - job.first_tick if head else 0


class _Meter:
    def __init__(self, store: Store, jobs: list[Job], ended: dict[str, Outcome]) -> None:
        self.store, self.jobs, self.ended = store, jobs, ended
        self.each = jobs[0].last_tick - jobs[0].first_tick
        self.begun = {job.branch: _ticks_done(store, job) for job in jobs if job.branch not in ended}
        self.began, self.ticks_before = time.monotonic(), self._ticks()

    def _ticks(self) -> int:
        return self.each * len(self.ended) + sum(self.begun.values())

    def read(self, running: Sequence[Job]) -> SweepProgress:
        self.begun |= {job.branch: _ticks_done(self.store, job) for job in running}
        self.begun = {branch: ticks for branch, ticks in self.begun.items() if ticks and branch not in self.ended}
        ticks, runs = self._ticks(), len(self.ended)
        left, gained = self.each * len(self.jobs) - ticks, ticks - self.ticks_before
        failed = sum(outcome["status"] == "failed" for outcome in self.ended.values())
        seconds = (time.monotonic() - self.began) / gained * left if gained > 0 else None
        spent = charged(self.store, self.jobs[0].sweep)
        return SweepProgress(runs, len(self.jobs) - runs, failed, ticks, left, *spent, seconds)


def lead(
    store: Store, crew: Crew, jobs: list[Job], progress: Callable[[SweepProgress], None] | None
) -> dict[str, Outcome]:
    """Each run's outcome, by branch. One that is left out was not started, as another of its arm had paused."""
    with store.hold(jobs[0].go), ExitStack() as halts:
        return _follow(store, crew, jobs, progress, halts)


def _follow(
    store: Store, crew: Crew, jobs: list[Job], progress: Callable[[SweepProgress], None] | None, halts: ExitStack
) -> dict[str, Outcome]:
    ended = {job.branch: known for job in jobs if (known := endings.known(store, job.branch, job.last_tick))}
    queue, halted = deque(job for job in jobs if job.branch not in ended), set[str]()
    running: dict[Future[Outcome], Job] = {}
    meter = _Meter(store, jobs, ended)
    while queue or running:
        size = crew.size()
        while queue and len(running) < size + crew.backlog:
            if (job := queue.popleft()).arm not in halted:
                running[crew.submit(Envelope(job))] = job
        for future in wait(running, _BEAT, FIRST_COMPLETED).done:
            job, outcome = running.pop(future), future.result()
            sandbox.warn(outcome.get("missing_layers", {}))
            if outcome["status"] == "waiting":  # its arm has halted, or it missed us as the store's server came back
                queue.appendleft(job)
                continue
            ended[job.branch] = outcome
            if outcome["status"] == "paused" and not outcome.get("needs_a_person") and job.arm not in halted:
                halted.add(job.arm)
                halts.enter_context(store.hold(job.halt, _LONGEST_LOOK))
        reading = meter.read(list(running.values())[:size])
        if progress:
            progress(reading)
    return ended
