"""The forms that a patch arrives in: a fragment, a whole file or a unified diff, perhaps inside a Markdown fence."""

import re
import textwrap
from collections.abc import Iterator
from typing import NoReturn

from ..protocol.errors import Problem
from ..text.files import tidy

PATCH_FILE = "<patch>"

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})[ \w-]*\n(.*?)^ {0,3}\1[ \t]*$", re.MULTILINE | re.DOTALL)
_HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+\d+(?:,\d+)? @@.*$", re.MULTILINE)


class Unappliable(Exception):
    """A patch cannot be applied to the source. `problems` say where and why."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = problems


def refuse(message: str, line: int = 0, hint: str = "", kind: str = "patch") -> NoReturn:
    """Raise Unappliable, with one problem at `line` of the patch."""
    raise Unappliable(Problem(kind, message, PATCH_FILE, line, hint))


def unfenced(text: str) -> str:
    """The code in Markdown fences, on the lines where it stood. Text with none, or with one in a string, is kept."""
    text = tidy(text)
    fences = list(_FENCE.finditer(text))
    if not fences or any(text.count(quote, 0, fences[0].start()) % 2 for quote in ('"""', "'''")):
        return text if is_diff(text) else textwrap.dedent(text)
    code = ""
    for fence in fences:
        body = fence[2] if is_diff(fence[2]) else textwrap.dedent(fence[2])
        code += "\n" * (text.count("\n", 0, fence.start(2)) - code.count("\n")) + body
    return code


def is_diff(text: str) -> bool:
    return bool(_HUNK.search(text)) and text.lstrip().startswith(("--- ", "diff ", "@@ ", "Index: ", "From "))


def trace_diff(source: str, diff: str) -> tuple[str, dict[int, int]]:
    """Apply a unified diff. Gives the new source, and a map from its line numbers to those in the diff."""
    if len(re.findall(r"^--- .*\n\+\+\+ ", diff, re.MULTILINE)) > 1:
        refuse("this diff changes more than one file", hint="a patch changes the world's file alone")
    lines = source.split("\n")[:-1]
    line_in_diff: dict[int, int] = {}
    earliest = shift = 0
    for header_line, first, body in _hunks(diff):
        old = [line[1:] for line in body.values() if line[0] != "+"]
        new = {number: line[1:] for number, line in body.items() if line[0] != "-"}
        # A hunk that only adds names the line before it.
        start = _nearest(lines, old, earliest, (first - 1 if old else first) + shift)
        if start is None:
            refuse(
                "this hunk does not match the world's source", header_line, "make the diff against `worldcode source`"
            )
        lines[start : start + len(old)] = new.values()
        line_in_diff.update(enumerate(new, start + 1))
        earliest = start + len(new)
        shift += len(new) - len(old)
    return tidy("\n".join(lines)), line_in_diff


def _hunks(diff: str) -> Iterator[tuple[int, int, dict[int, str]]]:
    """Each hunk's own line, the source's line that it starts at, and its lines by number."""
    headers = list(_HUNK.finditer(diff))
    for header, end in zip(headers, [*(following.start() for following in headers[1:]), None], strict=True):
        header_line = diff.count("\n", 0, header.start()) + 1
        text = diff[header.end() + 1 : end].split("\n-- \n")[0]  # less the signature of git format-patch
        # Editors strip the space from a blank line of context.
        lines = enumerate((line or " " for line in text.rstrip("\n").split("\n")), header_line + 1)
        body = {number: line for number, line in lines if not line.startswith("\\")}
        for number, line in body.items():
            if line[0] not in " +-":
                refuse("a line of a diff must start with a space, + or -", number)
        yield header_line, int(header[1]), body


def _nearest(lines: list[str], old: list[str], earliest: int, expected: int) -> int | None:
    """The index, from `earliest` on and closest to `expected`, at which `lines` has the hunk's old lines."""
    lines = [line.rstrip() for line in lines]
    old = [line.rstrip() for line in old]
    starts = [index for index in range(earliest, len(lines) + 1) if lines[index : index + len(old)] == old]
    return min(starts, key=lambda start: abs(start - expected), default=None)
