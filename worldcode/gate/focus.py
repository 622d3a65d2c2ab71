"""What the search should aim at in a patched program."""

from collections.abc import Iterable
from typing import NamedTuple

from .analysis import ProgramAnalysis
from .changes import ProgramChange


class Focus(NamedTuple):
    """The code that matters most to a search."""

    spans: list[tuple[int, int]]  # the first and last line of each function
    affected: list[str]  # the definitions that can run one of those functions


def spans_of(program: ProgramAnalysis, names: Iterable[str]) -> list[tuple[int, int]]:
    """The first and last lines of those of `names` that are functions or methods."""
    pieces = (program.pieces[name] for name in names if name in program.pieces)
    return [(piece.lines[0], piece.lines[1]) for piece in pieces if piece.kind == "def"]


def focus_of(program: ProgramAnalysis, change: ProgramChange | None) -> Focus:
    """The functions that a patch changed, or that use a constant which it changed. With no patch, all are alike."""
    definitions = [name for _, name in program.definitions]
    if change is None:
        return Focus([], definitions)
    code = {name for name in change.changed if not change.is_only("field", name)}
    constants = {name for name in code if change.is_only("value", name)}
    users = [name for name, piece in program.pieces.items() if not constants.isdisjoint(piece.uses)]
    affected = [name for name in definitions if not code.isdisjoint(program.reach([name]).names)]
    return Focus(spans_of(program, [*change.changed, *users]), affected)
