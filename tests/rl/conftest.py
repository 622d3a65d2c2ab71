import textwrap
from itertools import count
from pathlib import Path

import pytest

from support.harness import EXAMPLES, PRELUDE


@pytest.fixture
def world():
    """Writes a world's file: `source` alone, or added to an example."""
    numbers = count()

    def world(source, example=None):
        start = PRELUDE
        if example:
            start = (EXAMPLES / example / "world.py").read_text() + "\nfrom worldcode.lang import reward"
        path = Path(f"world-{next(numbers)}.py")
        path.write_text(start + "\n" + textwrap.dedent(source), encoding="utf-8")
        return path

    return world
