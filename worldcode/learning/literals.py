"""Counts the data that a patch writes into a program, however it is spelt, so that a table can be told from a rule."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .trajectories import Episode

_BYTES = 4  # of text or digits that count as one literal
_SHORT_LIST = 4
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_WORD = re.compile(r" ?([^\W\d]+)")


def vocabulary(episodes: Sequence[Episode]) -> set[str]:
    """The words that occur in the episodes' observations and actions."""
    texts = {str(part) for episode in episodes for step in episode.steps for part in step[:3]}
    return {word for text in texts for word in _WORD.findall(text)}


def _weight(value: object, words: set[str]) -> int:
    """How many literals a constant counts as.

    A word of the environment's own counts as one byte, since a model of a text world has to spell its messages.
    """
    text = hex(value)[2:].translate(str.maketrans("abcdef", "000000")) if type(value) is int else str(value)
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return 1
    numbers = sum(max(1, len(number) // _BYTES) for number in _NUMBER.findall(text))
    rest = _WORD.sub(lambda word: "w" if word[1] in words else word[0], _NUMBER.sub("", text))
    return max(1, numbers + len(rest.encode("utf-8", "replace")) // _BYTES)


def _elements(node: ast.AST) -> Sequence[object]:
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return node.elts
    if isinstance(node, ast.Dict):
        return [*node.keys, *node.values]
    return [*node.args, *node.keywords] if isinstance(node, ast.Call) else ()


def _literals(source: str) -> Iterator[tuple[type, object]]:
    """Each constant in `source` with its type, and each name or keyword in a long list, dict or call."""
    nodes: list[ast.AST] = [ast.parse(source)]
    for node in nodes:  # grows
        if isinstance(node, ast.Constant):
            yield type(node.value), node.value
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):  # no program reads a docstring
            nodes += ast.iter_child_nodes(node)
            # A table can also be made of names for its values, or have keywords for its keys.
            if len(elements := _elements(node)) > _SHORT_LIST:
                yield from ((ast.Name, element.id) for element in elements if isinstance(element, ast.Name))
                yield from ((ast.keyword, element.arg) for element in elements if isinstance(element, ast.keyword))


def added(old: str, new: str, words: set[str]) -> int:
    """How many literals `new` has that `old` lacks. Removing some earns nothing, or tables could be traded."""
    extra = Counter(_literals(new)) - Counter(_literals(old))
    return sum(times * (1 if kind is ast.Name else _weight(value, words)) for (kind, value), times in extra.items())
