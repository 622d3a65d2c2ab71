"""A Dask scheduler and its worker processes, started as a user would start them, on 127.0.0.1."""

import json
import os
import subprocess
import sys
import time

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    """Runs a scheduler for the length of a `with` block. It has no workers until `start_workers` is called."""

    def __init__(self, folder):
        self._distributed = pytest.importorskip("distributed", reason="it needs the extra dask")
        self._folder = folder
        self.log = folder / "log"
        self.workers = []

    def __enter__(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        try:
            deadline = time.monotonic() + 60
            while not (file.exists() and file.read_text().rstrip().endswith("}")):
                assert self.scheduler.poll() is None and time.monotonic() < deadline, self.log.read_text()
                time.sleep(0.05)
            self.address = json.loads(file.read_text())["address"]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def _start(self, *args):
        # Its own user state, as on another machine: it cannot sign a scenario for the user.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "DASK_", "PG"))}
        env["XDG_STATE_HOME"] = str(self._folder / "state")
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "dask", *args, *LOOPBACK]
            return subprocess.Popen(command, cwd=self._folder, env=env, stdout=log, stderr=log)

    def start_workers(self, count=2):
        """Starts workers until that many are alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        self.workers += [self._start("worker", self.address, *options) for _ in range(count - len(self.workers))]
        with self._distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)
        return self
