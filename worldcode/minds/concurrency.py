"""Runs jobs at once under a limit. Neither the results nor their order depend on which finishes first."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Halted(Exception):
    """Another job has failed, so this one gave up."""


def run_concurrently(jobs: Sequence[Callable[[], T]], limit: int, halt: threading.Event) -> list[T]:
    """Run the jobs in up to `limit` threads, and give their results in order.

    A failure sets `halt`. After that no job starts, but those under way finish, as their replies are already paid for.
    """
    waiting = deque(enumerate(jobs))
    results: dict[int, T] = {}
    failures: dict[int, Exception] = {}

    def work() -> None:
        while not halt.is_set():
            try:
                index, job = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = job()
            except Halted:
                return
            except Exception as error:
                failures[index] = error
                halt.set()

    threads: list[threading.Thread] = []
    try:
        while waiting and len(threads) < limit and not halt.is_set():  # jobs that never wait need few threads
            # A pool's threads are joined at exit, which would make Ctrl-C wait for the slowest reply.
            threads.append(threading.Thread(target=work, daemon=True))
            threads[-1].start()
        for thread in threads:
            thread.join()
    except BaseException:
        halt.set()
        raise
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(jobs))]
