import shutil
from pathlib import Path

import pytest

from support.harness import EXAMPLES


@pytest.fixture
def small_market():
    """Puts a market of two residents, whose gate is quick, in the test's folder."""
    shutil.copy(EXAMPLES / "market" / "world.py", ".")
    Path("scenario.toml").write_text("seed = 7\n[params]\nresidents = 2\n[patches]\neffort = 0.05\n")
    Path("rent.py").write_text("RENT = 12\n")
