"""Jobs begin in the caller's thread, and wait in others that are kept."""

import threading
from contextlib import closing

import pytest

from worldcode.minds.concurrency import Threads


def test_only_a_job_that_waits_takes_a_thread_and_the_threads_serve_until_closed():
    all_waiting = threading.Barrier(30, timeout=30)

    def job(waits):
        began_in = threading.current_thread()
        if waits:
            yield
            all_waiting.wait()
        return began_in, threading.current_thread()

    here, waits = threading.current_thread(), [False, True, False] * 60
    with closing(Threads(30)) as threads:
        places = [place for _ in range(2) for place in threads.run(list(map(job, waits)), threading.Event())]
    assert {began_in for began_in, _ in places} == {here}
    assert [ended_in is not here for _, ended_in in places] == waits * 2
    others = {ended_in for _, ended_in in places} - {here}
    assert len(others) == 30 and not any(thread.is_alive() for thread in others)


@pytest.mark.parametrize("after_waiting", [False, True])
def test_after_a_failure_no_job_starts_and_those_under_way_finish(after_waiting):
    halt, is_under_way, finished = threading.Event(), threading.Event(), []

    def slow():
        yield
        is_under_way.set()
        finished.append(halt.wait(30))

    def quick():
        yield from ()

    def failing():
        if after_waiting:
            yield
        is_under_way.wait(30)
        raise LookupError

    def late():
        yield
        finished.append("late")

    jobs = [slow(), *(quick() for _ in range(100)), failing(), *(late() for _ in range(100))]
    with closing(Threads(2)) as threads, pytest.raises(LookupError):
        threads.run(jobs, halt)
    assert finished == [True]
