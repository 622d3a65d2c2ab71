"""Why a program is refused."""

from typing import NamedTuple


class Problem(NamedTuple):
    """One mistake in a program, with how to mend it."""

    line: int  # from 1, in the text as it was handed in
    message: str
    hint: str
    code: str  # that line's text

    def __str__(self) -> str:
        code = f"\n    {self.code}" if self.code else ""
        return f"line {self.line}: {self.message}{code}\n  hint: {self.hint}"


class Invalid(Exception):
    """A program was refused. `problems` says why."""

    def __init__(self, problems: tuple[Problem, ...]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def problem_at(lines: list[str], line: int, message: str, hint: str) -> Problem:
    """A problem on this line of `lines`, which quotes the line."""
    code = lines[line - 1].strip(" ")
    return Problem(line, message, hint, code if len(code) <= 120 else code[:117] + "...")
