import pytest

from dask_cluster import DaskCluster


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """A scheduler with two worker processes."""
    return shared_cluster.staff()
