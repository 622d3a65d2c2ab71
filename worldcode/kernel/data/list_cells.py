"""Parses a list in a table's cell, as Python, JSON, NumPy, R or PostgreSQL writes it.

`ast.literal_eval` will not do: it joins NumPy's ['a' 'b'] into one item, and knows neither null nor c("a").
"""

import re
from typing import TypeAlias

from worldcode_vm.errors import Mismatch

Item: TypeAlias = "str | list[Item] | None"

_DEEPEST = 8
_EMPTY = re.compile(r"(set|list)\(\)|(character|integer|numeric|logical)\(0\)")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(
    rf"""[\s,;]*(?:
        np\.\w+\((?P<scalar>{_QUOTED}|[^()'"]*)\) | (?P<open>[\[{{(]|c\() | (?P<close>[\]}})]) | (?P<quoted>{_QUOTED})
        | (?P<bare>[^\[\]{{}}(),;'"\s](?:(?!\s['"])[^\[\]{{}}(),;])*)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_HINT = "write a list as a; b or as ['a', 'b']"


def _unquoted(token: str) -> str:
    """The text inside a quoted token, with its escapes decoded."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _LETTERS.get(escape[1], escape[0])

    # JSON writes a character past U+FFFF as two escapes, which UTF-16 joins.
    return _ESCAPE.sub(character, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _items(token: str, of_text: bool) -> list[Item]:
    """The items in one token. Unless they are text, spaces separate them, as NumPy writes numbers."""
    if token[:1] in ("'", '"'):
        return [_unquoted(token)]
    words = [token.strip()] if of_text else token.split()
    if "..." in words:
        raise Mismatch("is a list that was cut short with ...", "save it whole: in NumPy, with tolist()")
    return [None if word in ("None", "null", "NULL", "nan", "NA") else word for word in words]


def _parse_brackets(text: str, of_text: bool) -> list[Item] | None:
    """The items of `text`, with nested lists. None unless `text` is exactly one list."""
    open_lists: list[list[Item]] = []
    position = 0
    while (token := _TOKEN.match(text, position)) and len(open_lists) <= _DEEPEST:
        position = token.end()
        if token["open"]:
            open_lists.append([])
        elif not open_lists:
            return None
        elif not token["close"]:
            open_lists[-1] += _items(token["quoted"] or token["bare"] or token["scalar"], of_text)
        elif len(open_lists) > 1:
            finished = open_lists.pop()
            open_lists[-1].append(finished)
        else:
            return open_lists[0] if position == len(text) else None
    return None


def is_remark(text: str) -> bool:
    """Whether a cell opens a round bracket with no quote after it, as (draft) and (3,4) do.

    In a list of text, such a cell is one item.
    """
    return bool(re.match(r"""\((?![\s(\[]*['")])""", text))


def parse_list(text: str, of_text: bool) -> list[Item] | None:
    """The items of a list in brackets, or None if the cell is no such list. `of_text`: its items may be any text."""
    if _EMPTY.fullmatch(text):
        return []
    if re.match(rf"\{{\s*({_QUOTED})\s*:", text):
        raise Mismatch(f"must be a list, not the dict {text[:60]}", _HINT)
    items = _parse_brackets(text, of_text)
    if items is None and re.match(r"""\[\s*['"]""", text):
        raise Mismatch(f"is not a whole list: {text[:60]}", _HINT)
    return items
