"""Which modules a user's class is made of, and that each run has them as their files are now."""

import importlib
import os
import sys
from pathlib import Path

import pytest

from worldcode.minds.user_modules import UserModules

MIND = "import json, pydantic, worldcode.lang\n{}\nclass Mind:\n    def choose(self, seen, memory):\n        {}\n"


def write(files):
    """Every file has the same time, as after a quick edit, so cached bytecode would pass for current."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        os.utime(name, (1e9, 1e9))


def amount():
    modules = UserModules(str(Path("own").resolve()), ["own_mind:Mind"])
    with modules.in_use():
        mind = importlib.import_module("own_mind").Mind()
    with modules.in_use():
        return mind.choose({}, {}), modules.digests()


@pytest.mark.parametrize(
    ("top", "body", "file", "modules"),
    [
        ("from sums import N", "return N", "own/sums.py", {"sums"}),
        ("", "import sums; return sums.N", "own/sums.py", {"sums"}),
        ("import middle", "return middle.N", "own/sums.py", {"middle", "sums"}),
        ("from kit import N", "return N", "own/kit/sums.py", {"kit", "kit.sums"}),
        (
            "from bare.deep import sums",
            "return sums.N",
            "own/bare/deep/sums.py",
            {"bare", "bare.deep", "bare.deep.sums"},
        ),
        ("import importlib", "return importlib.import_module('sums').N", "own/sums.py", {"sums"}),
        ("", "return __import__('su' + 'ms').N", "own/sums.py", {"middle", "kit", "sums"}),
        ("import far", "return far.N", "elsewhere/far.py", {"far"}),
    ],
)
def test_an_edit_to_any_imported_module_shows_in_the_next_run_and_its_digest(monkeypatch, top, body, file, modules):
    write({"own/middle.py": "from sums import N", "own/kit/__init__.py": "from .sums import N"})
    write({"own/own_mind.py": MIND.format(top, body), file: "N = 1"})
    monkeypatch.syspath_prepend(Path("elsewhere").resolve())
    first, before = amount()
    write({file: "N = 2"})
    second, after = amount()
    assert (first, second) == (1, 2) and before.keys() == {"own_mind", *modules}
    assert sum(before[name] != after[name] for name in before) == 1 and not before.keys() & sys.modules.keys()


def test_a_copy_that_the_process_imported_itself_is_neither_used_nor_lost(monkeypatch):
    write({"own/own_mind.py": MIND.format("import sums", "return sums.N"), "own/sums.py": "N = 1"})
    monkeypatch.syspath_prepend(Path("own").resolve())
    notebooks = importlib.import_module("own_mind")
    try:
        write({"own/sums.py": "N = 2"})
        assert amount()[0] == 2 and sys.modules["own_mind"] is notebooks and sys.modules["sums"].N == 1
    finally:
        del sys.modules["own_mind"], sys.modules["sums"]
