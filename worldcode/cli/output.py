"""Writes to the terminal. Everything passes through `printable`, and nothing is read as markup."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from ..protocol.errors import Problem, WorldcodeError
from ..text.differences import hunks_by_file
from ..text.figures import figure
from ..text.invisible import printable
from . import streams

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]  # text, or text and its style
T = TypeVar("T")


def one_line(text: str, width: int = 100) -> str:
    """`text` on one line, cut to `width`. With line breaks, others' text could pass for lines of ours."""
    return output.cut(" ".join(text.split()), width)


def shown(value: Any, width: int = 100) -> str:
    """A plain value on one line: a float rounded, and anything else as JSON."""
    if isinstance(value, float):
        return figure(value)
    return one_line(json.dumps(value, ensure_ascii=False), width)


def outcome_mark(ok: bool) -> Part:
    """The word that begins a line on something that passed or failed."""
    return ("ok   ", "green") if ok else ("FAIL ", "bold red")


def commit_id(commit: str) -> Part:
    return commit[:12], "yellow"


def _styled(part: Part) -> tuple[str, str]:
    return (part, "") if isinstance(part, str) else part


class Output:
    """Prints a command's answer. Under --json, stdout holds one JSON value, and words for a person go to stderr."""

    def __init__(self) -> None:
        self.as_json = False
        self.has_answered = False  # with JSON
        self.in_full = False  # no text is cut
        self._has_cut = False
        self._has_printed_a_cut = False
        self._to_stderr = False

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
        return self._consoles[self.as_json or self._to_stderr]

    @property
    def error_console(self) -> "Console":
        return self._consoles[1]

    def cut(self, text: str, width: int) -> str:
        """`text` in at most `width` characters, unless --full was given."""
        if self.in_full or len(text) <= width:
            return text
        self._has_cut = True
        return text[: width - 3] + "..."

    def finish(self) -> None:
        """End a command. If it printed text that was cut, say how to see the whole."""
        if self._has_printed_a_cut:
            self.notice("text that ends in ... is cut; --full prints it whole")
        self._has_cut = self._has_printed_a_cut = False

    def json(self, value: Any) -> None:
        """Print `value` as JSON. A large one goes out in parts, as its pieces take many times its own memory."""
        pieces = chain(json.JSONEncoder(indent=2).iterencode(value), "\n")
        while text := "".join(islice(pieces, 100_000)):
            self.has_answered = True
            streams.write(sys.stdout, text)

    def answer(self, value: T, describe: Callable[[T], object]) -> None:
        """Print `value` under --json, and otherwise have `describe` print it for a person."""
        if self.as_json:
            self.json(value)
        else:
            describe(value)

    def answer_line(self, value: object, *line: Part) -> None:
        """As `answer`, where one line describes the value."""
        self.answer(value, lambda _: self.say(*line))

    def answer_table(
        self, rows: list[T], headings: Sequence[str], cells: Callable[[T], Sequence[Part]], if_empty: str = ""
    ) -> None:
        """As `answer`, where a table describes the rows. `cells` lays out one row."""
        if rows or not if_empty:
            self.answer(rows, lambda rows: self.table(headings, list(map(cells, rows))))
        else:
            self.answer_line(rows, if_empty)

    def text(self, text: str) -> None:
        """Print text that may be piped to a file, where it must arrive unchanged."""
        streams.write(sys.stdout, printable(text) if sys.stdout.isatty() else text)

    def say(self, *parts: Part, indent: int = 0) -> None:
        """Print one line made of `parts`."""
        margin = " " * indent
        pieces = [(printable(text).replace("\n", "\n" + margin), style) for text, style in map(_styled, parts)]
        self._has_printed_a_cut |= self._has_cut and any("..." in text for text, _ in pieces)
        if self.console.is_terminal:
            from rich.text import Text

            self.console.print(Text.assemble(margin, *pieces))
        else:  # with no colour to add, a long log comes many times faster this way
            streams.write(self.console.file, (margin + "".join(text for text, _ in pieces)).rstrip(" ") + "\n")

    def heading(self, text: str) -> None:
        self.say()
        self.say((text, "bold"))

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[Part]], indent: int = 0) -> None:
        """Print rows in columns. They are never cut to the terminal's width, as a cut id or number is a wrong one."""
        from rich.cells import cell_len

        if any(headings):
            rows = [[(heading, "dim") for heading in headings], *rows]
        cells = [[(printable(one_line(text, 400)), style) for text, style in map(_styled, row)] for row in rows]
        widths = [max(cell_len(text) for text, _ in column) for column in zip(*cells, strict=True)]
        for row in cells:
            padded = [
                (text + " " * (width + 2 - cell_len(text)), style)
                for (text, style), width in zip(row, widths, strict=True)
            ]
            self.say(*padded[:-1], row[-1], indent=indent)

    def section(
        self, title: str, headings: Sequence[str], rows: Sequence[Sequence[Part]], most: int | None = None
    ) -> None:
        """Print at most `most` rows under a title. With no rows, print nothing."""
        if rows:
            self.heading(title)
            self.table(headings, rows[:most], indent=2)
            self.more(len(rows) - len(rows[:most]), indent=2)

    def foreign_text(self, text: str, indent: int) -> None:
        """Print lines that an agent or a model wrote, each behind a bar so that none can pass for ours."""
        self.say("| " + text.replace("\n", "\n| "), indent=indent)

    def more(self, count: int, where: str = "--json has them all", indent: int = 0) -> None:
        """Say how many rows were left out, if any were."""
        if count > 0:
            self.say((f"and {count:,} more; {where}", "dim"), indent=indent)

    def diff(self, text: str, indent: int = 0, is_unified: bool = True) -> None:
        """Print a diff in colour. A unified one names its files only if the world has several."""
        for path, lines in (hunks_by_file(text) if is_unified else {"": text.split("\n")}).items():
            if path:
                self.say((path, "bold"), indent=indent)
            for line in lines:
                self.say((line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")), indent=indent)

    def problem(self, problem: Problem, indent: int = 2) -> None:
        problem = problem._replace(message=one_line(problem.message, 1000), actor=one_line(problem.actor))
        first, *rest = str(problem).split("\n")
        self.say((first, "bold"), indent=indent)
        for line in rest:
            self.say((line, "cyan" if line.startswith("hint:") else ""), indent=indent)
        for line in problem.stack_lines():
            self.say((line, "dim" if line.startswith("      ") else ""), indent=indent)

    def notice(self, text: str) -> None:
        self._to_stderr = True
        self.say(("note: ", "yellow"), one_line(text, 1000))
        self._to_stderr = False

    def error(self, error: WorldcodeError) -> int:
        """Print an error on stderr, and as JSON too under --json. Returns its exit code."""
        self._to_stderr = True
        self.say(("paused: " if error.exit_code == 3 else "error: ", "bold red"), error.message)
        for problem in error.problems:
            self.problem(problem)
        if error.hint:
            self.say((f"hint: {one_line(error.hint, 1000)}", "cyan"))
        self._to_stderr = False
        if self.as_json and not self.has_answered:
            problems = [problem.to_json() for problem in error.problems]
            self.json({"ok": False, "error": error.message, "hint": error.hint, "problems": problems, **error.details})
        return error.exit_code


output = Output()
