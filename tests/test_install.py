"""The two ways to install, each into a clean environment outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

from support.harness import ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("WORLDCODE_TEST_INSTALL"), reason="installs from the package index; set WORLDCODE_TEST_INSTALL=1"
)


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT)  # builds the sdist, then the wheel from that
    return next((folder / "dist").glob("*.whl"))


@pytest.mark.parametrize("requirement", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_it_installs_and_runs_the_demo(tmp_path, requirement):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")  # a pip of its own takes seconds to unpack
    scripts = tmp_path / "venv" / "bin"
    options = "--quiet", "--no-compile", "-c", ROOT / ".ci" / "constraints.txt"
    run(sys.executable, "-m", "pip", "--python", scripts / "python", "install", *options, requirement(tmp_path))

    demo = json.loads(run(scripts / "worldcode", "demo", "--json"))

    assert [replay["ok"] for replay in demo["replays"]] == [True, True]
    statuses = [proposal["status"] for proposal in json.loads(run(scripts / "worldcode", "review", "--json"))]
    assert statuses == ["refused", "committed"]
    run(scripts / "worldcode", "new", "lake")
    assert json.loads(run(scripts / "worldcode", "init", "lake", "--repo", "lake", "--json"))["tick"] == 0
    site = next((tmp_path / "venv").glob("lib/python*/site-packages"))
    assert not {"vm", "library", "examples", "tests", "benchmarks"} & {path.name for path in site.iterdir()}
