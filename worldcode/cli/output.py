"""Writes to the terminal. Everything passes through `printable`, and nothing is read as markup."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..api.result import plain
from ..protocol.errors import Problem, WorldcodeError
from ..text.invisible import printable

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]  # text, or text and its style


def one_line(text: str, width: int = 100) -> str:
    """Others' text can hold line breaks, with which it could pass for lines of ours."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 3] + "..."


def shown(value: Any, width: int = 100) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
    return one_line(json.dumps(value, ensure_ascii=False), width)


class Output:
    def __init__(self) -> None:
        self.as_json = self.has_answered = False
        self.to_stderr = False

    @cached_property
    def _consoles(self) -> tuple["Console", "Console"]:
        from rich.console import Console

        out, err = (
            Console(stderr=to_stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
            for to_stderr in (False, True)
        )
        return out, err

    @property
    def console(self) -> "Console":
        return self._consoles[self.as_json or self.to_stderr]

    @property
    def error_console(self) -> "Console":
        return self._consoles[1]

    def json(self, value: Any) -> None:
        text = json.dumps(value, indent=2)
        self.has_answered = True
        print(text)

    def answer(self, value: Any, tell: Callable[[], object]) -> None:
        """`value` under --json, and else whatever `tell` says."""
        if self.as_json:
            self.json(plain(value))
        else:
            tell()

    def text(self, text: str) -> None:
        """Text that may be piped to a file, where it must arrive unchanged."""
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)

    def say(self, *parts: Part, indent: int = 0) -> None:
        margin = " " * indent
        pieces = [(part, "") if isinstance(part, str) else part for part in parts]
        pieces = [(printable(text).replace("\n", "\n" + margin), style) for text, style in pieces]
        if self.console.is_terminal:
            from rich.text import Text

            self.console.print(Text.assemble(margin, *pieces))
        else:  # with no colour to add, a long log comes many times faster this way
            print((margin + "".join(text for text, _ in pieces)).rstrip(" "), file=self.console.file, flush=True)

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[Part]], indent: int = 0) -> None:
        """Never cut to the terminal's width: a cut id or number would be a wrong one."""
        from rich.cells import cell_len

        cells = [[(heading, "dim") for heading in headings]] * any(headings)
        cells += [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
        cells = [[(printable(one_line(text, 400)), style) for text, style in row] for row in cells]
        widths = [max(cell_len(text) for text, _ in column) for column in zip(*cells, strict=True)]
        for row in cells:
            padded = [
                (text + " " * (width + 2 - cell_len(text)), style)
                for (text, style), width in zip(row, widths, strict=True)
            ]
            self.say(*padded[:-1], row[-1], indent=indent)

    def more(self, count: int, where: str = "--json has them all", indent: int = 0) -> None:
        """Says how many rows were left out, if any were."""
        if count > 0:
            self.say((f"and {count:,} more; {where}", "dim"), indent=indent)

    def diff(self, text: str, indent: int = 0, is_unified: bool = True) -> None:
        for line in text.split("\n")[2:-1] if is_unified else text.split("\n"):
            self.say((line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")), indent=indent)

    def problem(self, problem: Problem, indent: int = 2) -> None:
        message, actor = one_line(problem.message, 1000), one_line(problem.actor)
        first, *rest = str(problem._replace(message=message, actor=actor)).split("\n")
        self.say((first, "bold"), indent=indent)
        for line in rest:
            self.say((line, "cyan" if line.startswith("hint:") else ""), indent=indent)

    def notice(self, text: str) -> None:
        self.to_stderr = True
        self.say(("note: ", "yellow"), one_line(text, 1000))
        self.to_stderr = False

    def error(self, error: WorldcodeError) -> int:
        self.to_stderr = True
        self.say(("paused: " if error.exit_code == 3 else "error: ", "bold red"), error.message)
        for problem in error.problems:
            self.problem(problem)
        if error.hint:
            self.say((f"hint: {one_line(error.hint, 1000)}", "cyan"))
        self.to_stderr = False
        if self.as_json and not self.has_answered:
            self.json(
                {
                    "ok": False,
                    "error": error.message,
                    "hint": error.hint,
                    "problems": plain(error.problems),
                    **error.details,
                }
            )
        return error.exit_code
