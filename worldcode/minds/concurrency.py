"""Runs jobs at once under a limit. Neither the results nor their order depend on which finishes first."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Halted(Exception):
    """Another job has failed, so this one gave up."""


def run_concurrently(jobs: Sequence[Callable[[], T]], limit: int, halt: threading.Event) -> list[T]:
    """After a failure no job starts, but those under way finish, as their replies are already paid for."""
    waiting = deque(enumerate(jobs))
    results: dict[int, T] = {}
    failures: dict[int, Exception] = {}

    def work() -> None:
        while not halt.is_set():
            try:
                at, job = waiting.popleft()
            except IndexError:
                return
            try:
                results[at] = job()
            except Halted:
                return
            except Exception as error:
                failures[at] = error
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
    return [results[at] for at in range(len(jobs))]
