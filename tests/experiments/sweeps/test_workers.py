"""Local processes and a Dask cluster give the same histories, whatever is killed on the way."""

import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import worldcode
from experiments.sweeps.dice import commit_ids, design, statuses
from support.dask_cluster import DaskCluster
from support.harness import COMMAND
from support.model_runs import WORK
from worldcode import Paused
from worldcode.experiments.sweeps import preparation

pytestmark = pytest.mark.slow


class Trap:
    """A scripted model that does something, once, while the first run to reach tick 3 waits for a reply."""

    def __init__(self, serve, spring):
        self.spring, self._once, self.sprung = spring, threading.Lock(), threading.Event()
        self.server = serve(self._answer)
        self.design = design({"a": {"model": "m"}}, params={"people": 1}, ticks=5)
        self.design["models"] = {"m": {"name": "m", "base_url": self.server.url}}

    def _answer(self, request):
        if request.tick == 3 and self._once.acquire(blocking=False):
            self.spring()
            self.sprung.set()
        return WORK

    def check(self, result, lost):
        """Only calls in flight were made again, and the histories are those of undisturbed runs."""
        assert self.sprung.is_set() and statuses(result) == ["finished"] * 3
        assert 15 <= len(self.server.requests) <= 15 + lost and 15 <= result["calls"] <= 15 + lost
        for run in result["runs"]:
            with worldcode.init("dice.py", f"{run['seed']}.db", seed=run["seed"], params={"people": 1}) as alone:
                assert alone.branch().run(5, model="m", base_url=self.server.url).commit == run["commit"]


def local_workers(parent):
    return [child for child in parent.children() if "sweeps.worker_pools" in " ".join(child.cmdline())]


def as_file(trap):
    model = f'[models.m]\nname = "m"\nbase_url = "{trap.server.url}"'
    Path("s.toml").write_text(
        f'source = "dice.py"\nticks = 5\nseeds = 3\nparams.people = 1\n{model}\n[arms.a]\nmodel = "m"'
    )
    return "s.toml"


def test_commit_ids_are_the_same_on_local_processes_and_on_dask_with_postgresql(cluster, postgres, cli):
    design({})
    Path("double.py").write_text("STEP = 2")
    arms = '[arms.a]\n[arms.b]\npatch = "double.py"\nparams.bonus = 1'
    Path("dice.toml").write_text('world = "dice.py"\n[patches]\neffort = 0.05')
    Path("s.toml").write_text(f'source = "dice.toml"\nticks = 30\nseeds = 2\n{arms}')
    local, url = worldcode.sweep("s.toml", workers=2), postgres.place()
    done = cli("sweep", "s.toml", "--repo", url, "--scheduler", cluster.address, "--json")
    with worldcode.open(url) as repo:
        assert {branch["name"]: branch["commit"] for branch in repo.branches()[1:]} == commit_ids(local)
        assert repo.verify().ok
    assert postgres.password not in done.stdout + done.stderr + cluster.log.read_text()


def test_a_lost_local_worker_costs_only_its_tick_in_flight(serve):
    trap = Trap(serve, lambda: [worker.kill() for worker in local_workers(psutil.Process())])
    trap.check(worldcode.sweep(trap.design, workers=1, max_tokens=10**6), lost=1)


def test_a_lost_dask_worker_costs_only_its_tick_in_flight(serve, cluster, postgres_url):
    def replace_the_workers():
        for worker in cluster.workers:
            worker.kill()
            worker.wait()
        cluster.start_workers()

    trap = Trap(serve, replace_the_workers)
    result = worldcode.sweep(trap.design, postgres_url, scheduler=cluster.address)
    trap.check(result, lost=2)
    with worldcode.open(postgres_url) as repo:  # the user's signature went with the job, so this needs no trust
        assert repo.branch("s/a/0").run(1).calls == 1


def test_a_sweep_goes_on_through_a_restart_of_postgresql(serve, cluster, postgres):
    trap = Trap(serve, lambda: postgres.restart("immediate"))
    trap.check(worldcode.sweep(trap.design, postgres.place(), scheduler=cluster.address), lost=1)


def test_a_killed_sweep_resumes_without_doing_anything_again(serve, in_threads):
    def kill_all():
        for process in (*local_workers(psutil.Process(command.pid)), command):
            process.kill()

    trap = Trap(serve, kill_all)
    with subprocess.Popen([COMMAND, "sweep", as_file(trap), "--workers", "2"]) as command:
        assert command.wait(100) == -9
    trap.check(worldcode.sweep("s.toml", workers=1), lost=2)


def test_runs_on_a_cluster_stop_spending_when_their_sweep_is_killed_though_it_is_begun_again(serve, cluster):
    begun_again = threading.Event()

    def answer(request):
        if len(server.requests) == 1:
            command.kill()
            begun_again.wait(60)
        return WORK

    server = serve(answer)
    made = design({"a": {}}, seeds=1, ticks=2)
    Path("s.toml").write_text('source = "dice.py"\nticks = 1_000_000\nseeds = 1\n[arms.a]')
    options = ["--model", "m", "--base-url", server.url, "--scheduler", cluster.address]
    with subprocess.Popen([COMMAND, "sweep", "s.toml", *options]) as command:
        assert command.wait(100) == -9
    deadline = time.monotonic() + 60

    def progress(now):
        begun_again.set()
        assert time.monotonic() < deadline, "the old run keeps its branch"

    result = worldcode.sweep(made, scheduler=cluster.address, model="m", base_url=server.url, progress=progress)
    assert [(run["status"], run["tick"]) for run in result["runs"]] == [("finished", 2)]
    with worldcode.open() as repo:
        assert repo.verify().ok


def played_by(choose):
    Path("mine.py").write_text(f"import os, sys\nclass Mind:\n    def choose(self, seen, memory):\n        {choose}")
    Path("dice.toml").write_text('world = "dice.py"\n[[minds]]\nclass = "mine:Mind"')
    return design({"a": {}}, source="dice.toml", params={"people": 1})


def test_a_run_that_always_kills_its_worker_pauses_its_arm(capfd):
    with pytest.raises(Paused, match="3 of 3 runs are left: its worker was lost"):
        worldcode.sweep(played_by("print('tick', seen['tick']); os.kill(os.getpid(), 9)"), workers=1)
    assert capfd.readouterr().err.count("tick") == 3


def test_a_class_that_reads_and_prints_does_not_disturb_its_worker(capfd, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    assert worldcode.sweep(played_by("print('read', repr(sys.stdin.read()))"), workers=1)["ok"]
    out, err = capfd.readouterr()
    assert out == "" and err.count("read ''") == 12


def test_a_scheduler_that_goes_away_pauses_the_sweep(serve, tmp_path, cli, monkeypatch, in_threads):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "2s")
    with DaskCluster(tmp_path) as own:
        trap = Trap(serve, own.start_workers(1).scheduler.kill)
        said = cli("sweep", as_file(trap), "--scheduler", own.address, code=3).stderr
        assert "scheduler" in said and "Traceback" not in said
    trap.check(worldcode.sweep("s.toml", workers=1), lost=1)


@pytest.mark.parametrize(
    ("address", "cause"),
    [("127.0.0.1", "missing port"), ("tcp://127.0.0.1:x", "'x'"), ("http://127.0.0.1:1", "scheme 'http'")],
)
def test_a_malformed_address_is_refused_with_its_cause(address, cause):
    pytest.importorskip("distributed", reason="it needs the extra dask")
    with pytest.raises(worldcode.UsageError, match=cause):
        worldcode.sweep({"name": "s", "source": "market", "ticks": 1, "arms": {"a": {}}}, scheduler=address)


def test_a_scheduler_that_is_not_there_or_no_dask_is_named(cli, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    Path("s.toml").write_text('source = "market"\nticks = 1\n[arms.a]')
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach a Dask scheduler" in cli("sweep", "s.toml", "--scheduler", address, code=2).stderr
        without = "import sys; sys.modules['distributed'] = None; from worldcode.cli import main; main()"
        command = [sys.executable, "-c", without, "sweep", "s.toml", "--scheduler", address]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "[dask]" in done.stderr and not Path(".worldcode").exists()


def test_a_file_is_refused_by_a_worker_on_another_machine_and_so_is_another_release(monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "the-laptop")
        (run,) = worldcode.sweep(design({"a": {}}, seeds=1))["runs"]
        assert run["status"] == "failed" and "PostgreSQL" in run["hint"]
    monkeypatch.setattr(preparation, "version", lambda name: "0.0")
    assert "and not 0.0" in worldcode.sweep(design({"a": {}}, seeds=1))["runs"][0]["reason"]
