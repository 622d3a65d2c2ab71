"""Takes a program out of what surrounds it. Every line keeps its number.

Characters are named by code point throughout, since the Unicode tables differ from one Python to the next.
"""

import re

from .problems import Invalid, problem_at

_SPACES = dict.fromkeys((0x0B, 0x0C, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000), " ")
_UNSEEN = dict.fromkeys((0xFEFF, 0x200B), "")
# What could steer a terminal, fake a line break, reorder the text on a page or fail to encode.
_UNSAFE = "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def tidy(source: str) -> list[str]:
    """The program's lines, without code fences, common indentation or unsafe characters."""
    text = source.replace("\r\n", "\n").replace("\r", "\n").translate(_SPACES | _UNSEEN).replace("\t", "    ")
    lines = _unfenced([line.rstrip(" ") for line in re.sub(_UNSAFE, "\ufffd", text).split("\n")])
    margin = min((len(line) - len(line.lstrip(" ")) for line in lines if line), default=0)
    return [line[margin:] for line in lines]


def _unfenced(lines: list[str]) -> list[str]:
    """`lines`, with all that is outside a Markdown code block blanked."""
    fences = [
        index for index, line in enumerate(lines) if re.fullmatch(r"(```+|~~~+) ?[A-Za-z0-9_+-]*", line.lstrip(" "))
    ]
    if not fences:
        return _unquoted(lines)
    if len(fences) > 2:
        raise Invalid((problem_at(lines, fences[2] + 1, "there is a second code block", "send one program alone"),))
    if len(fences) == 1:
        lines = [
            line if index == fences[0] else line.removesuffix("```").rstrip(" ") for index, line in enumerate(lines)
        ]
        fences = [fences[0], len(lines)] if any(lines[fences[0] + 1 :]) else [-1, fences[0]]
    inside = range(fences[0] + 1, fences[1])
    for index, line in enumerate(lines):
        # Prose around the block is dropped, but code must not be.
        if index not in inside and re.match(r" *[A-Za-z_][A-Za-z0-9_]* *[-+*/%]{0,2}=", line):
            message = "this assignment is outside the code block"
            raise Invalid((problem_at(lines, index + 1, message, "move it inside, or remove it"),))
    return [line if index in inside else "" for index, line in enumerate(lines)]


def _unquoted(lines: list[str]) -> list[str]:
    """`lines`, without the backticks of inline code round the whole program."""
    text = "\n".join(lines)
    body = text.strip(" \n")
    if not (body.startswith("`") and body.endswith("`")):
        return lines
    above = "\n" * text[: text.index("`")].count("\n")
    return (above + re.sub(r"\A(python|py)(?=\n| +[A-Za-z_])", "", body.strip("`")).rstrip(" ")).split("\n")
