"""Paths in the checkout, the imports that test worlds begin with, and two ways to run the command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import worldcode.lang
from worldcode import cli
from worldcode.cli.output import output

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
COMMAND = str(Path(sys.executable).with_name("worldcode"))

# One line, so that a test world's own first line is line 2.
_NAMES = ", ".join(worldcode.lang.__all__)
PRELUDE = f"from typing import Annotated, Literal; from worldcode.lang import {_NAMES}"


class Cli:
    """Runs the installed command in the current folder, and checks its exit code."""

    def __call__(self, *args, code=0, **options):
        process = subprocess.run([COMMAND, *map(str, args)], capture_output=True, text=True, timeout=200, **options)
        assert process.returncode == code, process.stdout + process.stderr
        assert "Traceback" not in process.stderr
        return process

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


class InProcess:
    """Runs the command in this process, and checks its exit code. `out` and `err` hold what it last printed."""

    def __init__(self, capsys, monkeypatch):
        self.capsys = capsys
        self.monkeypatch = monkeypatch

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
