import pytest

from worldcode_artifacts import interface


@pytest.fixture
def planter():
    return interface({"moisture": (0, 1), "heat": (-10, 50)}, {"water": (0, 1), "fan": (2, 5)}, {"seen": (-9, 9)})
