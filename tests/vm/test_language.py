"""Runs the files in language/. Each chunk between `---` lines is a program, whose `main` is called if it has one.

A chunk must fail on just the lines marked `# error: text`, with that text in its message or hint. A chunk of
python_*.star with no such mark must also pass in plain CPython, so that its asserts are known to be right.
"""

import re
from pathlib import Path

import pytest

from support.vm_harness import plain_python, problems_of


def chunks():
    for path in sorted((Path(__file__).parent / "language").glob("*.star")):
        first = 1
        for text in path.read_text(encoding="utf-8").split("\n---\n"):
            yield pytest.param(path.name, "\n" * (first - 1) + text + "\n", id=f"{path.name}:{first}")
            first += text.count("\n") + 2


@pytest.mark.parametrize(("file", "source"), list(chunks()))
def test_chunk(file, source):
    marks = enumerate((re.search(r"# error: (.+)", line) for line in source.split("\n")), 1)
    expected = {line: mark[1] for line, mark in marks if mark}
    problems = problems_of(source)
    assert {problem.line for problem in problems} == set(expected), problems
    for line, text in expected.items():
        assert any(text in f"{each.message}; {each.hint}" for each in problems if each.line == line), problems
    assert all(problem.hint for problem in problems if problem.kind != "error"), problems
    if file.startswith("python_") and not expected:
        names = plain_python(source)
        if "main" in names:
            names["main"](*([names["World"]()] if "World" in names else []))
