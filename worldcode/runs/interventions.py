"""Refuses an intervention with a statement that looks like a change, but can change nothing."""

import ast

from ..protocol.errors import UsageError


def require_effect(source: str) -> None:
    """Raise UsageError for a statement that only compares, or only sets a variable that nothing reads."""
    try:
        tree = ast.parse(source.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # the VM says what is wrong with it
    names_read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    names_read |= {getattr(node.target, "id", "") for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    for statement in tree.body:
        if any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(statement)):
            continue
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) if name not in names_read:
                hint = f"for a field of the state, write world.{name}; for a constant of the program, use a patch"
                raise UsageError(f"the intervention's {name} = ... would only set a variable of its own", hint)
            case ast.Expr(value=ast.Compare()):
                message = f"line {statement.lineno} of the intervention only compares, and would change nothing"
                raise UsageError(message, "to set a value, write = and not ==")
