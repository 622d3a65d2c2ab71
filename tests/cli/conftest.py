import shutil
from pathlib import Path

import pytest

from harness import EXAMPLES


@pytest.fixture
def wc(wc):
    """In a folder with a market of two residents, whose gate is quick."""
    shutil.copy(EXAMPLES / "market" / "world.py", ".")
    Path("scenario.toml").write_text("seed = 7\n[params]\nresidents = 2\n[patches]\neffort = 0.05\n")
    Path("rent.py").write_text("RENT = 12\n")
    return wc
