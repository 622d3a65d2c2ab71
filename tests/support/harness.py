"""What tests of the whole product share."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import worldcode.lang
from worldcode import cli
from worldcode.cli.app import output

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
COMMAND = str(Path(sys.executable).with_name("worldcode"))

# One line, so that a test world's own first line is line 2.
_NAMES = ", ".join(worldcode.lang.__all__)
PRELUDE = f"from typing import Annotated, Literal; from worldcode.lang import {_NAMES}"


class Cli:
    """Runs the installed command in the current folder, and checks its exit code."""

    def __call__(self, *args, code=0, **options):
        done = subprocess.run([COMMAND, *map(str, args)], capture_output=True, text=True, timeout=200, **options)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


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
