"""Cuts text into statements of tokens. It refuses nothing: the parser says what is wrong with a token."""

import re
from typing import NamedTuple

_TOKEN = r"""(?x)
    (?P<space>[ ]+|\\\n)
  | (?P<comment>\#[^\n]*)
  | (?P<number>\.?[0-9](?:[eE][-+][0-9]|[A-Za-z0-9_.])*)
  | (?P<name>[A-Za-z_][A-Za-z0-9_]*)
  | (?P<string>"{3}(?s:.*?)(?:"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z)|"[^"\n]*"?|'[^'\n]*'?)
  | (?P<sign>(?://|\*\*)=?|[-+*/%<>=!:&|]=|&&|\|\||<<|>>|<>|=>|(?s:.))
"""
_ASSIGNMENT = r" *[A-Za-z_][A-Za-z0-9_]* *[-+*/%]{0,2}=(?!=)"


class Token(NamedTuple):
    """A word, number or sign, with the line that it starts on."""

    kind: str  # number, name, string, sign or end
    text: str
    line: int


class Statement(NamedTuple):
    """One assignment's worth of tokens."""

    tokens: list[Token]  # the last is of the kind "end"
    text: str  # as written, with the comment that follows it


def statements(text: str) -> list[Statement]:
    """Split `text` into statements. One ends at a `;`, or at a line break outside brackets."""
    finished: list[Statement] = []
    tokens: list[Token] = []
    line, depth, start = 1, 0, 0
    text += "\n"

    def finish(end: int) -> None:
        if tokens:
            finished.append(Statement([*tokens, Token("end", "", tokens[-1].line)], text[start:end].rstrip(" \n")))
            tokens.clear()

    for match in re.finditer(_TOKEN, text):
        kind, word = match.lastgroup or "", match[0]
        if word in ("\n", ";"):
            # A bracket left open ends at the next assignment, so that it hides no later problem.
            if depth <= 0 or word == ";" or re.compile(_ASSIGNMENT).match(text, match.end()):
                finish(match.start())
                depth = 0
        elif kind not in ("space", "comment"):
            if not tokens:
                start = match.start()
            tokens.append(Token(kind, word, line))
            depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        line += word.count("\n")
    finish(len(text))
    return finished
