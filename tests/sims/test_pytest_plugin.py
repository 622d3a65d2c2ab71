"""The pytest plugin, in a pytest of its own."""

import os
import subprocess
import sys

import pytest

from support.harness import PRELUDE

WORLD = """
from rules import World
@setup
def found(world, ctx, start: int = 0): world.count = start
@agents
def everyone(world): return ["ada"]
@action
def add(world, ctx): world.count += 1
@invariant
def small(world): return world.count < 9
@example
def adds(sim): assert sim.act("ada", "add").ok
@example(start=5)
def miscounts(sim): assert sim.world.count == 6
"""
TESTS = """
import sys, pytest
def test_adds(sim):
    sim.act("ada", "add")
    assert sim.world.count == 1 and not {"world", "rules"} & set(sys.modules)
@pytest.mark.world(start=3)
def test_starts(sim): assert sim.world.count == 3
"""


def run_pytest(*args, code):
    # Other plugins that are installed here take longer to load than these tests to run.
    command = [sys.executable, "-P", "-m", "pytest", "-p", "worldcode", "--worldcode-effort=0.02", "-v", *args]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    process = subprocess.run(command, capture_output=True, text=True, timeout=200, env=environment)
    assert process.returncode == code, process.stdout + process.stderr
    return process.stdout


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "world.py").write_text(PRELUDE + WORLD)
    (tmp_path / "rules.py").write_text(PRELUDE + "\nclass World(Record):\n    count: int = 0\n")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_mine.py").write_text(TESTS)
    return tmp_path


@pytest.mark.slow
def test_a_folder_has_an_item_for_each_example_and_one_for_the_search(folder):
    told = run_pytest(code=1)
    for item in ("adds PASSED", "miscounts FAILED", "search FAILED", "test_adds PASSED", "test_starts PASSED"):
        assert f"::{item}" in told
    assert "world.py:14: the assertion failed" in told and "2 failed, 3 passed" in told
    assert "the invariant small is broken" in told and "site-packages" not in told


@pytest.mark.slow
def test_a_worlds_file_is_not_imported_and_one_that_does_not_load_says_why(folder):
    (folder / "world.py").rename("other.py")
    (folder / "rules.py").write_text(PRELUDE + "\nimport os; os.mkdir('imported')\nclass World(Record): pass")
    assert "rules.py:2: " in run_pytest("other.py", "--doctest-modules", code=2)
    assert not (folder / "imported").exists()


def test_each_worlds_tests_import_its_own_files(tmp_path):
    for name in ("north", "south"):
        files = {
            "scenario.toml": 'world = "main.py"',
            "main.py": "from model.deep.state import World",
            "model/__init__.py": f"NAME = {name!r}",
            "model/deep/state.py": PRELUDE + "\nclass World(Record):\n    count: int = 0\n",
            "tests/conftest.py": f"import model\nassert model.NAME == {name!r}",
            f"tests/test_{name}.py": "from model import NAME\n"
            f"def test_it():\n    import model\n    assert NAME == model.NAME == {name!r}",
        }
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text)
    assert "2 passed, 2 deselected" in run_pytest("-m", "not world_search", code=0)


def test_a_project_with_no_world_loads_nothing_more(tmp_path):
    (tmp_path / "world.py").write_text("class World: pass")
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_light():\n"
        "    assert {name for name in sys.modules if 'worldcode' in name} == {'worldcode', 'worldcode.pytest_plugin'}"
    )
    assert "1 passed" in run_pytest(code=0)
