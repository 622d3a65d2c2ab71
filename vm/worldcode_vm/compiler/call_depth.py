"""Wraps a function's lowered body in the statements that count how deep calls go."""

import ast

from .ast_builders import assign, call, compare, constant, vm
from .guards import is_small_constant
from .inference import Facts


def counting(
    entry: ast.stmt, body: list[ast.stmt], facts: Facts, counter: str, limit: int, stop: str
) -> list[ast.stmt]:
    """`entry` and then `body`, one level deeper. `counter` names a `depth.Depth`, and `stop` is called at the `limit`.

    Most calls of a recursion end in a base case. That calls nothing, so it only reads the count.
    """

    def put(depth: ast.expr) -> ast.stmt:
        return ast.Assign([ast.Attribute(vm(counter), "now", ast.Store())], depth, lineno=0)

    base_cases, rest = _split_off_base_cases(body, facts)
    return [
        assign("_vm_outer", ast.Attribute(vm(counter), "now", ast.Load())),
        ast.If(compare(vm("outer"), ast.GtE(), constant(limit)), [ast.Expr(call(stop))], []),
        entry,
        *base_cases,
        put(ast.BinOp(vm("outer"), ast.Add(), constant(1))),
        ast.Try(rest or [ast.Pass()], [], [], [put(vm("outer"))]),
    ]


def _split_off_base_cases(body: list[ast.stmt], facts: Facts) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The leading `if test: return value` statements that run none of the program's code, and what follows them."""
    base_cases: list[ast.stmt] = []
    while body and not facts.has_operators:
        following: list[ast.stmt]
        match body[0]:
            case ast.If(test, [ast.Return() as leave], following):
                pass
            case ast.Return(ast.IfExp(test, value, otherwise)):
                leave = ast.copy_location(ast.Return(value), body[0])
                following = [ast.copy_location(ast.Return(otherwise), body[0])]
            case _:
                break
        if not (_is_inert(test, facts) and _is_inert(leave.value, facts)):
            break
        base_cases.append(ast.copy_location(ast.If(test, [leave], []), body[0]))
        body = following + body[1:]
    return base_cases, body


def _is_inert(node: ast.expr | None, facts: Facts) -> bool:
    """Whether a lowered expression surely runs none of the program's code, if that defines no operators."""
    match node:
        case ast.Tuple(parts) | ast.List(parts) | ast.BoolOp(values=parts):
            return all(_is_inert(part, facts) for part in parts)
        case ast.UnaryOp(operand=operand):
            return _is_inert(operand, facts)
        case ast.Compare(left, [op], [right]):  # `in` may run a generator, and two names may be keys of `cmp_to_key`
            return not isinstance(op, ast.In | ast.NotIn) and _is_inert(left, facts) and is_small_constant(right)
        case ast.Call(args=[ast.Name()], keywords=[]):
            return facts.builtin(node) == "len"
    return node is None or isinstance(node, ast.Name | ast.Constant)
