"""What straight-line code costs. A step is one unit of fuel, unless the code that it runs is unusually long."""

import ast
from collections.abc import Iterable

from .ast_builders import call, constant

_NODES_PER_UNIT = 200


def surcharge(body: Iterable[ast.AST]) -> list[ast.expr]:
    """A call that pays for running `body` once, or nothing if it is short."""
    queue = list(body)
    nodes = characters = 0
    while queue:
        node = queue.pop()
        # Python versions split an f-string differently, so only the length of its text may count.
        if isinstance(node, ast.JoinedStr):
            characters += sum(len(str(part.value)) for part in node.values if isinstance(part, ast.Constant))
            queue += [part for part in node.values if not isinstance(part, ast.Constant)]
        else:
            if isinstance(node, ast.stmt | ast.expr | ast.pattern):
                nodes += 1
            queue += _run_once(node)
    units = (nodes + characters // 256) // _NODES_PER_UNIT
    return [call("charge", constant(units))] if units > 1 else []


def _run_once(node: ast.AST) -> Iterable[ast.AST]:
    """The parts of `node`, less the bodies that pay for themselves."""
    match node:
        case ast.For():
            return [node.iter, *node.orelse]
        case ast.While():
            return node.orelse
        case ast.FunctionDef():
            return [node.args, *node.decorator_list]
    return ast.iter_child_nodes(node)
