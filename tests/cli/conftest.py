import shutil
from pathlib import Path

import pytest

from harness import EXAMPLES, InProcess
from worldcode.cli.app import output


@pytest.fixture
def wc(capsys, monkeypatch):
    """In a folder with a market of two residents, whose gate is quick."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "WORLDCODE_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    shutil.copy(EXAMPLES / "market" / "world.py", ".")
    Path("scenario.toml").write_text("seed = 7\n[params]\nresidents = 2\n[patches]\neffort = 0.05\n")
    Path("rent.py").write_text("RENT = 12\n")
    yield InProcess(capsys, monkeypatch)
    vars(output).pop("_consoles", None)
