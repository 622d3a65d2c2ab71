"""Compares two programs statement by statement, after working out which local names were changed."""

from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from .programs import Program
from .words import RESERVED


class _Line(NamedTuple):
    """A statement in the form in which it is compared."""

    words: tuple[str, ...]
    effect: tuple[tuple[str, ...], bytes]  # what it assigns to, and the value
    movable: bool
    text: str


def diff(old: Program, new: Program) -> str:
    """The difference between two programs, in their authors' own text.

    Each line starts with "-" and the old text, with "+" and the new, or with " " and the new if it does the same.
    """
    renamed = _renamed(old, new)
    before = _lines(old, {name: f"old {name}" for name in _locals(old)})
    after = _lines(new, {name: f"old {renamed[name]}" if name in renamed else f"new {name}" for name in _locals(new)})
    pairs = _aligned(before, after, lambda a, b: a.words == b.words or a.effect == b.effect)
    moved = {line.effect for line in before if line.movable} & {line.effect for line in after if line.movable}
    kept_before, kept_after = ({pair[side] for pair in pairs} for side in (0, 1))
    moved -= {before[index].effect for index in kept_before} | {after[index].effect for index in kept_after}
    rows: list[tuple[str, _Line]] = []
    i = j = 0
    for next_i, next_j in [*pairs, (len(before), len(after))]:
        rows += [("-", line) for line in before[i:next_i] if line.effect not in moved]
        rows += [(" " if line.effect in moved else "+", line) for line in after[j:next_j]]
        rows += [(" ", line) for line in after[next_j : next_j + 1]]
        i, j = next_i + 1, next_j + 1
    return "\n".join(mark + text for mark, line in rows for text in line.text.split("\n"))


def diff_lines(old: str, new: str) -> str:
    """A line-by-line difference in the form of `diff`, for two texts that are not both programs."""
    before, after, rows = old.split("\n"), new.split("\n"), list[str]()
    for tag, i, next_i, j, next_j in SequenceMatcher(None, before, after).get_opcodes():
        rows += [f"-{line}" for line in before[i:next_i] if tag != "equal"]
        rows += [(" " if tag == "equal" else "+") + line for line in after[j:next_j]]
    return "\n".join(rows)


def _locals(program: Program) -> dict[str, None]:
    """The program's local names, in order."""
    outputs = dict(program.interface.actuators + program.interface.memory)
    return {name: None for assignment in program.assignments for name in assignment.targets if name not in outputs}


def _lines(program: Program, local: dict[str, str]) -> list[_Line]:
    """The program's statements, with each local name replaced as `local` says."""
    written = Counter(name for assignment in program.assignments for name in assignment.targets)
    named = Counter(token.text for assignment in program.assignments for token in assignment.statement.tokens)
    return [
        _Line(
            tuple(repr(float(t.text)) if t.kind == "number" else local.get(t.text, t.text) for t in statement.tokens),
            (tuple(local.get(name, name) for name in targets), value.digest),
            # Its place matters if another line could overwrite it, or read the name before it.
            all((written if name in local else named)[name] == 1 for name in targets),
            statement.text,
        )
        for targets, value, statement in program.assignments
    ]


def _renamed(old: Program, new: Program) -> dict[str, str]:
    """The old name of each local that has one. No two share one, so a wrong guess can only lengthen the diff."""
    new_locals, old_locals = _locals(new), _locals(old)
    values = {assignment.value.digest: assignment.targets[0] for assignment in reversed(old.assignments)}
    votes: Counter[tuple[str, str]] = Counter({(name, name): 3 for name in new_locals})
    for assignment in new.assignments:
        votes[assignment.targets[0], values.get(assignment.value.digest, "")] += 4
    before, after = _lines(old, dict.fromkeys(old_locals, "local")), _lines(new, dict.fromkeys(new_locals, "local"))
    for i, j in _aligned(before, after, lambda a, b: a.words == b.words):
        for was, now in zip(old.assignments[i].statement.tokens, new.assignments[j].statement.tokens, strict=True):
            if now.kind == "name" and now.text not in RESERVED:
                votes[now.text, was.text] += 2
    renamed: dict[str, str] = {}
    for (name, old_name), _ in votes.most_common():
        if name in new_locals and name not in renamed and old_name in old_locals:
            renamed[name] = old_name
            del old_locals[old_name]
    return renamed


def _aligned(before: list[_Line], after: list[_Line], same: Callable[[_Line, _Line], bool]) -> list[tuple[int, int]]:
    """The places of a longest common subsequence."""
    best = [[0] * (len(after) + 1) for _ in range(len(before) + 1)]
    for i in reversed(range(len(before))):
        row, below = best[i], best[i + 1]
        for j in reversed(range(len(after))):
            row[j] = below[j + 1] + 1 if same(before[i], after[j]) else max(below[j], row[j + 1])
    pairs = []
    i = j = 0
    while best[i][j]:
        if same(before[i], after[j]):
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif best[i + 1][j] >= best[i][j + 1]:
            i += 1
        else:
            j += 1
    return pairs
