"""Ids, messages and counterexamples enter commits, so a change to any of them breaks the replay of old histories."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.harness import ROOT
from worldcode_artifacts import compile_program, interface

HERE = Path(__file__).parent


def test_every_python_prints_the_pinned_text():
    others = filter(None, os.environ.get("WORLDCODE_TEST_PYTHONS", "").split(os.pathsep))
    for hash_seed, python in enumerate([sys.executable, *others], 1):
        env = os.environ | {"PYTHONPATH": str(ROOT / "artifacts"), "PYTHONHASHSEED": str(hash_seed)}
        printed = subprocess.check_output([python, "-S", HERE / "pinned.py"], env=env, text=True)
        assert printed == (HERE / "pinned.txt").read_text()


def test_the_documented_example_runs():
    page = (ROOT / "docs/artifact-language.md").read_text(encoding="utf-8")
    source, usage = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    scope = {"source": source}
    exec(usage, scope)
    assert scope["program"].run(0.25, 20, 0.25) == (0.5, 0.25)
    assert scope["case"] == {"moisture": 1, "heat": 1, "trend": 0}
    kind = interface({"moisture": (0, 1), "heat": (0, 1)}, {"water": (0, 1)}, {"trend": (0, 1)})
    assert compile_program(source, kind).instructions == 8
