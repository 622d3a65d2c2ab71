"""Counts the data that a patch writes into a program, however it is spelt, so that a table can be told from a rule."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .trajectories import Episode

_BYTES = 4  # of text or digits that count as one literal
_SHORT_LIST = 4
_NUMBER, _WORD = re.compile(r"[0-9]+(?:\.[0-9]+)?"), re.compile(r" ?([^\W\d]+)")


def vocabulary(episodes: Sequence[Episode]) -> set[str]:
    texts = {str(part) for episode in episodes for step in episode.steps for part in step[:3]}
    return {word for text in texts for word in _WORD.findall(text)}


def _weight(value: object, words: set[str]) -> int:
    """A word of the environment's own counts as one byte, since a model of a text world has to spell its messages."""
    text = hex(value)[2:].translate(str.maketrans("abcdef", "000000")) if type(value) is int else str(value)
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return 1
    numbers = sum(max(1, len(number) // _BYTES) for number in _NUMBER.findall(text))
    rest = _WORD.sub(lambda found: "w" if found[1] in words else found[0], _NUMBER.sub("", text))
    return max(1, numbers + len(rest.encode("utf-8", "replace")) // _BYTES)


def _found(source: str) -> Iterator[tuple[type, object]]:
    tree = ast.parse(source)
    unread = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}  # docstrings
    unread |= {id(getattr(node, "returns", None)) for node in ast.walk(tree)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and id(node) not in unread:
            yield type(node.value), node.value
        # A table can also be made of names for its values, or have keywords for its keys.
        items = [item for field in ("elts", "keys", "values", "args", "keywords") for item in _listed(node, field)]
        if len(items) > _SHORT_LIST:
            yield from ((ast.Name, item.id) for item in items if isinstance(item, ast.Name))
            yield from ((ast.keyword, item.arg) for item in items if isinstance(item, ast.keyword))


def _listed(node: ast.AST, field: str) -> list[ast.AST]:
    value = getattr(node, field, None)
    return value if isinstance(value, list) else []


def added(old: str, new: str, words: set[str]) -> int:
    """What a patch removes earns it nothing, or one table could be traded for another."""
    fresh = Counter(_found(new)) - Counter(_found(old))
    return sum(times * (1 if kind is ast.Name else _weight(value, words)) for (kind, value), times in fresh.items())
