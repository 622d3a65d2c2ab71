"""A sweep on a Dask cluster that grows with its load."""

import re
import subprocess
import sys

import pytest

import worldcode
from experiments.sweeps.dice import design, statuses
from support.harness import ROOT

pytestmark = pytest.mark.slow


def test_an_adaptive_cluster_grows_past_one_worker(tmp_path):
    distributed = pytest.importorskip("distributed", reason="it needs the extra dask")
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "local_directory": tmp_path}
    sizes = []
    with distributed.LocalCluster(0, threads_per_worker=1, processes=False, **loopback) as cluster:
        # Any waiting run asks for a worker, however fast this machine is. A lone task still gets only one.
        cluster.adapt(minimum=1, maximum=2, interval="20ms", target_duration="1ms")
        result = worldcode.sweep(
            design({"a": {}}, seeds=8),
            scheduler=cluster.scheduler_address,
            progress=lambda _: sizes.append(len(cluster.workers)),
        )
    assert statuses(result) == ["finished"] * 8 and max(sizes) == 2


# Dask's own command, told of six cores. It prints each worker's threads in place of starting it.
DRY_RUN = """
import os, sys
from distributed.cli import dask_worker
dask_worker.CPU_COUNT = 6
dask_worker.Nanny = lambda *args, nthreads, **options: print(nthreads, flush=True) or os._exit(0)
dask_worker.nprocesses_nthreads.__defaults__ = (6,)
dask_worker.main(["tcp://127.0.0.1:1", *sys.argv[1:]])
"""


def test_the_documented_worker_command_keeps_to_one_thread():
    pytest.importorskip("distributed", reason="it needs the extra dask")
    (options,) = re.findall(r"^dask worker \S+ ([^#\n]*)", (ROOT / "docs" / "sweeps.md").read_text(), re.MULTILINE)
    done = subprocess.run([sys.executable, "-c", DRY_RUN, *options.split()], capture_output=True, text=True, timeout=60)
    assert done.stdout == "1\n", done.stderr
