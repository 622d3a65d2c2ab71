"""Runs jobs at once under a limit. Neither the results nor their order depend on which finishes first."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")


class Halted(Exception):
    """Another job has failed, so this one gave up."""


class _Thread(threading.Thread):
    """Does the work that is put in its inbox, until that is None."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.inbox = SimpleQueue[Callable[[], None] | None]()

    def run(self) -> None:
        while work := self.inbox.get():
            work()
            del work  # it holds all the jobs' results


class Threads:
    """Up to `limit` threads, which are kept until `close`, as starting one costs a tenth of a call to a model.

    Those of the standard library's pool are joined at exit, which would make Ctrl-C wait for the slowest reply.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._threads: list[_Thread] = []
        self._is_idle = True

    def _hand_over(self, number: int, work: Callable[[], None]) -> None:
        """Give work to the thread with this number, which is started if it is a new one."""
        if number < len(self._threads):
            self._threads[number].inbox.put(work)
        else:
            thread = _Thread()
            thread.inbox.put(work)
            self._threads.append(thread)
            thread.start()

    def run(self, jobs: Sequence[Callable[[], T]], halt: threading.Event) -> list[T]:
        """Run the jobs, and give their results in order.

        A failure sets `halt`. After that no job starts, but those under way finish, as their replies are paid for.
        """
        waiting = deque(enumerate(jobs))
        results: dict[int, T] = {}
        failures: dict[int, BaseException] = {}
        begun, ended = SimpleQueue[None](), SimpleQueue[None]()  # each thread puts one item in each

        def work() -> None:
            begun.put(None)
            while not halt.is_set():
                try:
                    index, job = waiting.popleft()
                except IndexError:
                    break
                try:
                    results[index] = job()
                except Halted:
                    break
                except BaseException as error:
                    failures[index] = error
                    halt.set()
            ended.put(None)

        working, self._is_idle = 0, False
        try:
            while waiting and working < self._limit and not halt.is_set():
                self._hand_over(working, work)
                begun.get()  # so that jobs which never wait get few threads
                working += 1
            for _ in range(working):
                ended.get()
        except BaseException:
            halt.set()
            raise
        self._is_idle = True
        if failures:
            raise failures[min(failures)]
        return [results[index] for index in range(len(jobs))]

    def close(self) -> None:
        """End the threads. After Ctrl-C some may be at work, and then none is waited for."""
        threads, self._threads = self._threads, []
        for thread in threads:
            thread.inbox.put(None)
        if self._is_idle:
            for thread in threads:
                thread.join()


def run_concurrently(jobs: Sequence[Callable[[], T]], limit: int, halt: threading.Event) -> list[T]:
    """As `Threads.run`, in threads that serve only these jobs."""
    with closing(Threads(limit)) as threads:
        return threads.run(jobs, halt)
