"""The forms that a patch arrives in: a fragment, a whole file or a unified diff, perhaps inside a Markdown fence."""

import re
import textwrap
from typing import NoReturn

from ..wire.errors import Problem
from ..wire.files import tidy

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


def apply_diff(source: str, diff: str) -> str:
    """A hunk may have moved, but its context must match."""
    lines, done = source.split("\n")[:-1], 0
    shift = 0
    hunks = list(_HUNK.finditer(diff))
    if len(re.findall(r"^--- .*\n\+\+\+ ", diff, re.MULTILINE)) > 1:
        refuse("this diff changes more than one file", hint="a patch changes the world's file alone")
    for hunk, following in zip(hunks, [*hunks[1:], None], strict=True):
        text = diff[hunk.end() + 1 : following.start() if following else None].split("\n-- \n")[0]
        body = [line or " " for line in text.rstrip("\n").split("\n") if not line.startswith("\\")]
        at = diff.count("\n", 0, hunk.start()) + 1
        for number, line in enumerate(body, at + 1):
            if line[0] not in " +-":
                refuse("a line of a diff must start with a space, + or -", number)
        old, new = ([line[1:] for line in body if line[0] != other] for other in "+-")
        wanted, bare = int(hunk[1]) - bool(old) + shift, [line.rstrip() for line in old]
        starts = sorted(range(done, len(lines) - len(old) + 1), key=lambda start: abs(start - wanted))
        start = next((at for at in starts if all(lines[at + i].rstrip() == line for i, line in enumerate(bare))), None)
        if start is None:
            refuse("this hunk does not match the world's source", at, "make the diff against `worldcode source`")
        lines[start : start + len(old)] = new
        done, shift = start + len(new), shift + len(new) - len(old)
    return tidy("\n".join(lines))
