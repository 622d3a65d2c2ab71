"""Puts a program together from a world's source, and loads it into a worker."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from worldcode_library import programs
from worldcode_vm import SEMANTICS
from worldcode_vm.limits import Limits

from ..wire.errors import Problem
from ..wire.inputs import WORLD, WORLD_FILE, Program
from .worker import Worker

_PARTS = "worldcode.parts"
_IMPORTS_PARTS = re.compile(r"^(from|import) worldcode(\.| import )parts\b", re.MULTILINE)
Relabel = Callable[[Problem], Problem]


@cache
def _part_exports() -> dict[str, str]:
    """Each name that `worldcode.parts` exports, with its module. Parts are read as text, never imported."""
    index = (Path(__file__).parents[1] / "parts" / "__init__.py").read_text(encoding="utf-8")
    imports = re.findall(rf"^from ({_PARTS}\.\w+) import (.+)$", index, re.MULTILINE)
    return {name: module for module, names in imports for name in names.split(", ")}


def assemble(source: str, limits: dict[str, int] | None = None, base: Program | None = None) -> Program:
    """A part that `base` has stays at the revision that it has there, whichever release is installed."""
    modules = {**(base["modules"] if base else {}), WORLD: source}
    words = set(re.findall(r"\w+", source))
    index = modules.get(_PARTS, "")
    exports = [(name, module, module.rpartition(".")[2]) for name, module in _part_exports().items()]
    named = [(name, module, short) for name, module, short in exports if words & {name, short}]
    # A world that imports parts but names none has misspelt one. With all of them there, the VM can say which.
    if "parts" in words and (named or _IMPORTS_PARTS.search(source)):
        for name, module, short in named or exports:
            line = f"from {module} import {name}\n"
            path = Path(__file__).parents[1] / "parts" / f"{short}.py"
            modules.setdefault(module, path.read_text(encoding="utf-8"))
            index += line * (line not in index)
    if index:
        modules[_PARTS] = index
    if base is not None:
        return {**base, "modules": modules}
    return {"semantics": SEMANTICS, "limits": {**Limits()._asdict(), **(limits or {})}, "modules": modules}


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
