import json
import shutil
import sys
from pathlib import Path

import pytest

from harness import EXAMPLES
from worldcode import cli
from worldcode.cli.app import output


class InProcess:
    """The command's own entry point, without the cost of starting Python each time."""

    def __init__(self, capsys, monkeypatch):
        self.capsys, self.monkeypatch = capsys, monkeypatch

    def __call__(self, *args, code=0):
        vars(output).pop("_consoles", None)  # they remember whether they write to a terminal
        output.has_answered = False
        self.monkeypatch.setattr(sys, "argv", ["worldcode", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        self.out, self.err = self.capsys.readouterr()
        assert stop.value.code == code, self.out + self.err
        return self.out

    def json(self, *args, code=0):
        return json.loads(self(*args, "--json", code=code))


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
