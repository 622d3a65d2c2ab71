"""Puts a program together from a world's source, and loads it into a worker."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from worldcode_library import programs
from worldcode_vm import SEMANTICS
from worldcode_vm.limits import Limits

from ..protocol.errors import Problem
from ..protocol.inputs import DATA, WORLD, WORLD_FILE, Program
from .worker import Worker

_PARTS = "worldcode.parts"
_FOLDER = Path(__file__).parents[1] / "parts"
_IMPORTS_PARTS = re.compile(r"\b(from|import) +worldcode(\.| +import +)parts\b", re.MULTILINE)
_NAMES_PARTS = re.compile(r"\bworldcode\.parts(\.\w+| +import +(\([^)]{0,2000}\)|[^\n;#]*))")
Relabel = Callable[[Problem], Problem]


@cache
def _part_exports() -> dict[str, str]:
    """Each name that `worldcode.parts` exports, with its module. Parts are read as text, never imported."""
    index = (_FOLDER / "__init__.py").read_text(encoding="utf-8")
    imports = re.findall(rf"^from ({_PARTS}\.\w+) import (.+)$", index, re.MULTILINE)
    return {name: module for module, names in imports for name in names.split(", ")}


def _wanted(source: str) -> list[str]:
    """The exports of `worldcode.parts` that a world imports, by their own names or their modules'."""
    mentions = " ".join(found[0] for found in _NAMES_PARTS.finditer(source))
    for words in (set(re.findall(r"\w+", text)) for text in (mentions, source)):
        named = [name for name, module in _part_exports().items() if words & {name, module.rpartition(".")[2]}]
        if named or not _IMPORTS_PARTS.search(source):
            return named
    return list(_part_exports())  # it has misspelt one, and with all of them there, the VM can say which


def assemble(
    source: str, limits: dict[str, int] | None = None, base: Program | None = None, data: dict[str, str] | None = None
) -> Program:
    """A part that `base` has stays at the revision that it has there, whichever release is installed.

    `data` has each data file's content, as JSON, by the name that setup asks for.
    """
    modules = {**(base["modules"] if base else {}), WORLD: source}
    modules |= {DATA + name: content for name, content in (data or {}).items()}
    index, needed = modules.get(_PARTS, ""), []
    for name in _wanted(source):
        needed.append(_part_exports()[name])
        line = f"from {needed[-1]} import {name}\n"
        index += line * (line not in index)
    for module in needed:  # grows, as one part may be built on another
        if module not in modules:
            path = _FOLDER / f"{module.rpartition('.')[2]}.py"
            modules[module] = path.read_text(encoding="utf-8")
            needed += re.findall(rf"^from ({_PARTS}\.\w+) import", modules[module], re.MULTILINE)
    if index:
        modules[_PARTS] = index
    if base is not None:
        return {**base, "modules": modules}
    return {"semantics": SEMANTICS, "limits": {**Limits()._asdict(), **(limits or {})}, "modules": modules}


def with_limits(program: Program, limits: dict[str, int]) -> Program:
    return {**program, "limits": program["limits"] | limits}


def quoted(problem: Problem, source: str, file: str, line: int | None = None) -> Problem:
    """`problem`, placed in a file that the user knows, with the line's text."""
    line = problem.line if line is None else line
    lines = source.split("\n")
    return problem._replace(file=file, line=line, code=lines[line - 1].strip()[:200] if 0 < line <= len(lines) else "")


def in_world(program: Program, file: str = WORLD_FILE) -> Relabel:
    return lambda problem: quoted(problem, program["modules"][WORLD], file) if problem.file == WORLD_FILE else problem


class Loaded:
    """A program in a worker. Raises Stopped if it is refused."""

    def __init__(self, worker: Worker, program: Program, watched: Collection[int] = (), printing: bool = False) -> None:
        self.worker, self.program, self.number = worker, program, worker.number()
        self.description = worker.ask(
            "load",
            program=self.number,
            spec=program,
            revision=programs.name(program),
            watched=list(watched),
            printing=printing,
        )

    def ask(self, request: str, /, **fields: Any) -> dict[str, Any]:
        return self.worker.ask(request, program=self.number, **fields)

    def definitions(self, *roles: str) -> Iterable[dict[str, Any]]:
        return [found for found in self.description["definitions"] if found["role"] in roles]

    @property
    def parameters(self) -> dict[str, Any]:
        """Those of setup."""
        return next((dict(found["parameters"]) for found in self.definitions("setup")), {})
