"""Where runs are done: in processes on this machine, or on a Dask cluster. Both take a job and give its outcome."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import Protocol

from ...protocol import frames
from ...protocol.errors import UsageError
from .endings import Outcome
from .jobs import Envelope, work

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_LOSSES = 3  # of one run's workers, after which the run itself is the likely cause


class Crew(Protocol):
    backlog: int  # how many runs it is handed beyond those that it can do at once

    def size(self) -> int:
        """How many runs it can do at once, at present."""

    def submit(self, envelope: Envelope) -> Future[Outcome]:
        """A run whose worker is lost goes on with another."""

    def close(self) -> None: ...


def lost() -> Outcome:
    hint = "it may need more memory than a worker has; run the sweep again to resume"
    return Outcome(status="paused", reason="its worker was lost several times", hint=hint)


def serve() -> None:
    """A local worker's whole life."""
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a user's class may read, or print
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # which keeps nothing back, for a kill to lose
    with suppress(EOFError, BrokenPipeError):
        while True:
            frames.send(answers, {"outcome": work(frames.receive(jobs)["job"])})


class Local:
    """Not a ProcessPoolExecutor: that imports the user's script again, and one lost process ends all the others."""

    backlog = 0

    def __init__(self, workers: int) -> None:
        self._workers, self._threads = workers, ThreadPoolExecutor(workers)
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: list[subprocess.Popen[bytes]] = []
        self._closed, self._hiring = False, threading.Lock()

    def size(self) -> int:
        return self._workers

    def submit(self, envelope: Envelope) -> Future[Outcome]:
        return self._threads.submit(self._do, envelope)

    def _hire(self) -> "subprocess.Popen[bytes] | None":
        with self._hiring:
            if self._closed:
                return None
            if self._idle:
                return self._idle.pop()
            command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
            self._all.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True))
            return self._all[-1]

    def _do(self, envelope: Envelope) -> Outcome:
        for _ in range(_LOSSES):
            if (process := self._hire()) is None:
                break
            assert process.stdin and process.stdout
            with suppress(EOFError, BrokenPipeError):
                frames.send(process.stdin, {"job": envelope.content})
                outcome: Outcome = frames.receive(process.stdout)["outcome"]
                self._idle.append(process)
                return outcome
            process.kill()
            process.wait()
        return lost()

    def close(self) -> None:
        with self._hiring:
            self._closed = True
        for process in self._all:
            process.kill()  # a tick commits whole or not at all
        self._threads.shutdown()
        for process in self._all:
            with suppress(BrokenPipeError), process:
                pass


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def hired(workers: int | None, scheduler: str | None) -> Iterator[Crew]:
    if workers is not None and (type(workers) is not int or not 1 <= workers <= 10_000):
        raise UsageError("workers must be a whole number from 1 to 10,000")
    if scheduler is None:
        crew: Crew = Local(workers or _cores())
    else:
        from .cluster import Cluster

        crew = Cluster(scheduler, workers)
    with closing(crew):
        yield crew
