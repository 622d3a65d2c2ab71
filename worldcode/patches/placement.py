"""Where a patch's new definitions go in the world's file."""

import ast
from itertools import pairwise

import libcst as cst

from .statements import Statement, comments


def place(body: list[Statement], added: list[Statement], patched: set[str]) -> None:
    """Put the `added` statements into `body`: rules last, and anything else before its first use.

    `patched` names all that the patch defines.
    """
    neighbours = {statement.tree: above.tree for above, statement in pairwise(body)}
    rules = [statement for statement in added if statement.has_role("rule")]
    others = [statement for statement in added if statement not in rules]
    body += others + rules
    uses = {statement.tree: statement.free_names() for statement in body}
    for _ in others:  # moving one can give another an earlier first use
        before = list(body)
        for statement in others:
            here = body.index(statement)
            users = (index for index, other in enumerate(body[:here]) if uses[other.tree].intersection(statement.names))
            body.insert(next(users, here), body.pop(here))
        if body == before:
            break
    _bring_up_needs(body, patched)
    for index in range(1, len(body)):
        if neighbours.get(body[index].tree) is not body[index - 1].tree:
            body[index] = _spaced(body[index - 1], body[index], body[index] in added)


def _needs(statement: Statement, body: list[Statement]) -> set[str]:
    """The names that must be defined before it: those that it evaluates, and all that a function it calls uses."""
    nodes = statement.at_load()
    needs = {node.id for node in nodes if isinstance(node, ast.Name)} & statement.free_names()
    called = [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    functions = {other.tree.name: other for other in body if isinstance(other.tree, ast.FunctionDef)}
    for name in called:
        if name in functions:
            used = functions.pop(name).free_names()
            needs |= used
            called += used
    return needs


def _bring_up_needs(body: list[Statement], patched: set[str]) -> None:
    """Move up each definition that a patched statement needs in order to load.

    `RENT = 5 * PRICE` cannot load above PRICE, so PRICE moves up. Rules and policies keep their order.
    """
    to_check = {statement.tree for statement in body if patched.intersection(statement.names)}
    moves: set[tuple[ast.stmt, ast.stmt]] = set()  # each is made once, in case two need each other
    index = 0
    while index < len(body):
        statement = body[index]
        needs = _needs(statement, body) if statement.tree in to_check else set()
        for later in range(index + 1, len(body)) if needs else ():
            other = body[later]
            is_ordered = other.has_role("rule") or other.has_role("policy")
            if needs.intersection(other.names) and not is_ordered and (other.tree, statement.tree) not in moves:
                moves.add((other.tree, statement.tree))
                to_check.add(other.tree)
                body.insert(index, body.pop(later))
                break
        else:
            index += 1


def _spaced(above: Statement, statement: Statement, is_new: bool) -> Statement:
    """`statement` with its blank lines: two round a def or class, one after the imports, none between constants."""
    leading = list(statement.syntax.leading_lines)
    if all(isinstance(side.syntax, cst.SimpleStatementLine) for side in (above, statement)):
        gap = 1 if above.is_import and not statement.is_import else 0
    else:
        gap = 2
    if is_new:
        return statement.led_by([cst.EmptyLine()] * gap + comments(leading))
    blank = next((index for index, line in enumerate(leading) if line.comment), len(leading))
    return statement.led_by([cst.EmptyLine()] * (gap - blank) + leading)
