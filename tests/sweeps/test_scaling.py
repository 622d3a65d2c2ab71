"""A sweep on a Dask cluster that grows with its load."""

import pytest

import worldcode
from dice import design, statuses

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
