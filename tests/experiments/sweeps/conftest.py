import pytest

from support.dask_cluster import DaskCluster
from worldcode.experiments.sweeps import jobs, worker_pools


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    """Not kept for the whole session, because an idle cluster uses about a twelfth of a core."""
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """A scheduler with two worker processes."""
    return shared_cluster.start_workers()


@pytest.fixture
def in_threads(monkeypatch):
    """Local runs are done in threads, as on a Dask worker that has several, which saves starting Python for each."""
    monkeypatch.setattr(worker_pools.LocalPool, "_play", lambda pool, envelope: jobs.open_and_work(envelope))
