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
    def __init__(self, *problems: Problem) -> None:
        self.problems = problems


def refuse(message: str, line: int = 0, hint: str = "", kind: str = "patch") -> NoReturn:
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
    """The patched source, and for each of its lines that the diff shows, that line's number in the diff."""
    if len(re.findall(r"^--- .*\n\+\+\+ ", diff, re.MULTILINE)) > 1:
        refuse("this diff changes more than one file", hint="a patch changes the world's file alone")
    lines = source.split("\n")[:-1]
    shown: dict[int, int] = {}
    done = shift = 0
    for at, first, body in _hunks(diff):
        old = [line[1:] for line in body.values() if line[0] != "+"]
        new = {number: line[1:] for number, line in body.items() if line[0] != "-"}
        # A hunk that only adds names the line before it.
        start = _nearest(lines, old, done, (first - 1 if old else first) + shift)
        if start is None:
            refuse("this hunk does not match the world's source", at, "make the diff against `worldcode source`")
        lines[start : start + len(old)] = new.values()
        shown.update(enumerate(new, start + 1))
        done, shift = start + len(new), shift + len(new) - len(old)
    return tidy("\n".join(lines)), shown


def _hunks(diff: str) -> Iterator[tuple[int, int, dict[int, str]]]:
    """Each hunk's own line, the source's line that it starts at, and its lines by number."""
    headers = list(_HUNK.finditer(diff))
    for header, end in zip(headers, [*(found.start() for found in headers[1:]), None], strict=True):
        at = diff.count("\n", 0, header.start()) + 1
        text = diff[header.end() + 1 : end].split("\n-- \n")[0]  # less the signature of git format-patch
        # Editors strip the space from a blank line of context.
        lines = enumerate((line or " " for line in text.rstrip("\n").split("\n")), at + 1)
        body = {number: line for number, line in lines if not line.startswith("\\")}
        for number, line in body.items():
            if line[0] not in " +-":
                refuse("a line of a diff must start with a space, + or -", number)
        yield at, int(header[1]), body


def _nearest(lines: list[str], wanted: list[str], earliest: int, expected: int) -> int | None:
    """A hunk may have moved, but its context must match."""
    lines, wanted = [line.rstrip() for line in lines], [line.rstrip() for line in wanted]
    starts = [at for at in range(earliest, len(lines) + 1) if lines[at : at + len(wanted)] == wanted]
    return min(starts, key=lambda start: abs(start - expected), default=None)
