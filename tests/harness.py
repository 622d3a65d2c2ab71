"""What tests of the whole product share."""

import json
import subprocess
import sys
from pathlib import Path

import worldcode.lang

ROOT = Path(__file__).parents[1]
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
