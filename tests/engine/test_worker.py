"""The worker process: what it is denied, and what its end costs."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import worldcode
from support.harness import EXAMPLES
from worldcode.engine.engine import Engine
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Worker
from worldcode.history import writer
from worldcode.protocol.requests.sessions import DumpState

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and an enforced memory limit")

GREEDY = """
class World(Record):
    n: int = 0
@rule
def grow(world, ctx):
    world.n += 1
    if ctx.tick == 2:
        print("at work")
        {}
"""
SETUP = {"kind": "setup", "seed": 0, "params": {}}
UNLIMITED = "[limits]\nrule_fuel = 1_000_000_000_000\n[worker]\n"


@pytest.fixture
def workers(monkeypatch):
    """Each worker that a run starts."""
    started = []

    class Noted(Worker):
        def __init__(self, *args):
            super().__init__(*args)
            started.append(self)

    monkeypatch.setattr(writer, "Worker", Noted)
    return started


def test_it_has_no_environment_store_model_client_or_pydantic(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-scripted")
    with Worker() as worker:
        hello = worker.greeting()
        if sys.platform == "linux" and os.access(environ := Path(f"/proc/{worker.process.pid}/environ"), os.R_OK):
            assert b"sk-scripted" not in environ.read_bytes()
    packages = {name.partition(".")[0] for name in hello["modules"]}
    assert hello["environment"] == {} and "worldcode_vm" in packages
    assert not packages & {"worldcode_library", "sqlite3", "openai", "httpx", "pydantic", "pickle", "libcst", "_socket"}


def test_a_clean_process_serves_again_and_remembers_nothing(start):
    with Worker() as first:
        Engine(Loaded(first, assemble((EXAMPLES / "town" / "world.py").read_text()))).step([SETUP])
    with pytest.raises(worldcode.Paused, match="closed"):
        first.exchange(DumpState(), 2)
    with Worker() as second, Worker() as third, pytest.raises(worldcode.Paused, match="KeyError"):
        assert second.process is first.process and third.process is not first.process
        second.exchange(DumpState(), 2)
    assert first.process.poll() is not None
    third.process.kill()
    third.process.wait()
    assert start("town").run(1).tick == 1


@pytest.mark.parametrize(
    ("work", "allowance", "cause"),
    [
        pytest.param("return [0] * 100_000_000", "memory_mb = 300", "more than 300 MB", marks=linux),
        ("while True: pass", "seconds = 2", "more than 2 s"),
    ],
)
@pytest.mark.slow(after=1)
def test_running_out_of_memory_or_time_is_a_pause_and_no_outcome(start, workers, work, allowance, cause):
    main = start(GREEDY.format(work), UNLIMITED + allowance)
    with pytest.raises(worldcode.Paused, match=cause) as raised:
        main.run(3)
    assert allowance.split()[0] in raised.value.hint
    assert (main.tick, main.state()) == (1, {"n": 1})
    assert [worker.process.poll() is None for worker in workers] == [False]


def test_a_killed_worker_costs_only_the_tick_in_flight(start, workers):
    calm, troubled = start("market"), start("market")
    expected = calm.run(12)
    summary = troubled.run(12, progress=lambda now: now.tick in (3, 7) and workers[-1].process.kill())
    assert len(workers) == 4 and summary == expected


def test_stopping_a_run_does_not_wait_for_the_tick_that_is_played_ahead(start, workers):
    def stop(progress):
        raise KeyboardInterrupt

    main = start(GREEDY.format("while True: pass"), UNLIMITED)
    with pytest.raises(KeyboardInterrupt):
        main.run(3, progress=stop)
    assert main.tick == 1 and workers[0].process.poll() == -signal.SIGKILL


def test_a_fault_of_the_workers_own_is_told_in_one_line():
    with Worker() as worker, pytest.raises(worldcode.Paused) as raised:
        worker.exchange(DumpState(), 99)
    assert raised.value.message == "the worker failed: KeyError: 99"
    assert "requests.py:" in raised.value.details["worker_stderr"]


HOST = """
import sys, worldcode
from worldcode.protocol.requests.sessions import TakeStep
from worldcode.history import writer

class Noted(writer.Worker):
    def exchange(self, request, addressee):
        if isinstance(request, TakeStep):
            print(self.process.pid, flush=True)
        return super().exchange(request, addressee)

writer.Worker = Noted
worldcode.open(sys.argv[1]).branch().run(3)
"""


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "gone"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@linux
def test_a_busy_worker_does_not_outlive_a_killed_host(start):
    main = start(GREEDY.format("while True: pass"), UNLIMITED)
    with subprocess.Popen([sys.executable, "-c", HOST, main.repository.location], stdout=subprocess.PIPE) as host:
        try:
            worker = [int(host.stdout.readline()) for _ in range(2)][-1]
            assert eventually(lambda: state_of(worker) == "R")
        finally:
            host.kill()
    ended = eventually(lambda: state_of(worker) in ("gone", "Z"))
    if not ended:
        os.kill(worker, signal.SIGKILL)
    assert ended and main.tick == 1


def test_the_api_works_inside_a_running_event_loop(start):
    async def cell():
        main = start("market")
        return main.run(2).commit, main.replay().commit, main.view("r0")["bread_price"]

    ran, replayed, price = asyncio.run(cell())
    assert (ran, price) == (replayed, 4)
