import pytest

from harness import PRELUDE
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Worker
from worldcode.wire.errors import Problem


@pytest.fixture
def run_examples():
    """Gives each example's problems. The gate shows only the first example that fails."""

    def run(source, **limits):
        with Worker() as worker:
            results = Loaded(worker, assemble(PRELUDE + source, limits)).ask("examples")["results"]
        return {name: [Problem(*problem) for problem in problems] for name, problems in results.items()}

    return run
