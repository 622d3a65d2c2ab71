"""Runs jobs at once under a limit. Neither the results nor their order depend on which finishes first."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")

Job = Generator[None, None, T]  # it yields before work that may wait, and returns its result

_BATCH = 20  # jobs that are made ready together, before threads take them


class Halted(Exception):
    """Another job has failed, so this one gave up."""


def run_here(job: Job[T]) -> T:
    """Run a job, or the rest of one, in this thread."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result


class _Outcomes(Generic[T]):
    """What has come of each job so far, by its index."""

    def __init__(self, halt: threading.Event) -> None:
        self.halt = halt
        self.results: dict[int, T] = {}
        self.failures: dict[int, BaseException] = {}
        self.ended = SimpleQueue[None]()  # an item for each job that a thread is done with

    def begin(self, index: int, job: Job[T]) -> bool:
        """Run a job up to where it may wait, and say whether any of it is left."""
        try:
            next(job)
            return True
        except StopIteration as end:
            self.results[index] = end.value
        except Exception as error:
            self._fail(index, error)
        return False

    def complete(self, index: int, job: Job[T]) -> None:
        """Run the rest of a job, unless another has failed."""
        try:
            if not self.halt.is_set():
                self.results[index] = run_here(job)
        except BaseException as error:
            self._fail(index, error)
        self.ended.put(None)

    def _fail(self, index: int, error: BaseException) -> None:
        if not isinstance(error, Halted):
            self.failures[index] = error
            self.halt.set()


class Threads:
    """Up to `limit` threads, which are kept until `close`, as starting one costs a tenth of a call to a model.

    Those of the standard library's pool are joined at exit, which would make Ctrl-C wait for the slowest reply.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._threads: list[threading.Thread] = []
        self._tasks = SimpleQueue[Callable[[], None] | None]()  # a None ends a thread
        self._under_way = 0  # tasks that are not known to have ended

    def _serve(self) -> None:
        while task := self._tasks.get():
            task()
            del task  # it holds all the jobs' results

    def _hand_over(self, task: Callable[[], None]) -> None:
        self._under_way += 1
        self._tasks.put(task)
        if len(self._threads) < min(self._under_way, self._limit):
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()

    def _wait(self, ended: SimpleQueue[None], most: int) -> None:
        """Count the tasks that have ended, and wait until at most so many are under way."""
        while self._under_way > most or not ended.empty():
            ended.get()
            self._under_way -= 1

    def run(self, jobs: Sequence[Job[T]], halt: threading.Event) -> list[T]:
        """Run the jobs, and give their results in order.

        Each begins in this thread, and moves to another only once it may wait. Python runs one thread at a time, and
        the same work takes up to twice as long when it hops between threads, and so between cores.
        A failure sets `halt`. After that no job starts, but those under way finish, as their replies are paid for.
        """
        outcomes = _Outcomes[T](halt)
        try:
            for first in range(0, len(jobs), _BATCH):
                self._wait(outcomes.ended, self._limit + _BATCH)
                batch = enumerate(jobs[first : first + _BATCH], first)
                ready = [(index, job) for index, job in batch if not halt.is_set() and outcomes.begin(index, job)]
                for index, job in ready:
                    self._hand_over(partial(outcomes.complete, index, job))
            self._wait(outcomes.ended, 0)
        except BaseException:
            halt.set()
            raise
        if outcomes.failures:
            raise outcomes.failures[min(outcomes.failures)]
        return [outcomes.results[index] for index in range(len(jobs))]

    def close(self) -> None:
        """End the threads. After Ctrl-C some may be at work, and then none is waited for."""
        threads, self._threads = self._threads, []
        for _ in threads:
            self._tasks.put(None)
        if not self._under_way:
            for thread in threads:
                thread.join()


def _in_a_thread(work: Callable[[], T]) -> Job[T]:
    yield
    return work()


def run_concurrently(jobs: Sequence[Callable[[], T]], limit: int, halt: threading.Event) -> list[T]:
    """As `Threads.run`, for functions that may wait from the start, in threads that serve only them."""
    with closing(Threads(limit)) as threads:
        return threads.run(list(map(_in_a_thread, jobs)), halt)
