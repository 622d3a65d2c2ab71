import pytest

from skills.tending import WORLD, Garden, load
from worldcode.engine.worker import Worker


@pytest.fixture(scope="session")
def skills_worker():
    with Worker() as worker:
        yield worker


@pytest.fixture
def garden(skills_worker):
    return Garden(load(skills_worker, WORLD))
