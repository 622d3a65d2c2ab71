"""A source as a list of top-level statements."""

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

import libcst as cst

from .forms import refuse


def first_line(node: ast.stmt) -> int:
    return int(min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))]))


class Statement(NamedTuple):
    """A top-level statement, as libcst edits it and as `ast` reads it."""

    syntax: Any
    tree: ast.stmt

    @property
    def names(self) -> list[str]:
        """What it defines. Imports aside."""
        if isinstance(self.tree, ast.FunctionDef | ast.ClassDef):
            return [self.tree.name]
        targets = self.tree.targets if isinstance(self.tree, ast.Assign) else []
        targets = [self.tree.target] if isinstance(self.tree, ast.AnnAssign) and self.tree.value else targets
        parts = [part for target in targets for part in getattr(target, "elts", [target])]
        return [part.id for part in parts if isinstance(part, ast.Name)]

    @property
    def first_line(self) -> int:
        return first_line(self.tree)

    @property
    def is_import(self) -> bool:
        return isinstance(self.tree, ast.Import | ast.ImportFrom)

    @property
    def is_docstring(self) -> bool:
        return isinstance(self.tree, ast.Expr) and isinstance(self.tree.value, ast.Constant)

    def has_role(self, role: str) -> bool:
        marks = [getattr(mark, "func", mark) for mark in getattr(self.tree, "decorator_list", ())]
        return any(role in (getattr(mark, "id", None), getattr(mark, "attr", None)) for mark in marks)

    def free_names(self) -> set[str]:
        """The top-level names that it uses."""
        nodes = list(ast.walk(self.tree))
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        return {node.id for node in nodes if isinstance(node, ast.Name)} - local

    def at_load(self) -> list[ast.AST]:
        """Its syntax, without the bodies of functions."""
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            deferred = isinstance(node, ast.FunctionDef)
            nodes += [child for child in ast.iter_child_nodes(node) if not (deferred and isinstance(child, ast.stmt))]
        return nodes

    def led_by(self, lines: Sequence[cst.EmptyLine]) -> "Statement":
        return Statement(self.syntax.with_changes(leading_lines=lines), self.tree)


def split(source: str) -> tuple[cst.Module, list[Statement]]:
    try:
        module = cst.parse_module(source)
    except cst.ParserSyntaxError as error:
        refuse(error.message, error.raw_line, "mend the Python syntax here", "syntax")
    lines: list[Any] = []
    for line in module.body:
        if isinstance(line, cst.SimpleStatementLine) and len(line.body) > 1:  # a; b
            parts = [part.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for part in line.body]
            lines += [line.with_changes(body=parts[:1]), *(cst.SimpleStatementLine([part]) for part in parts[1:])]
        else:
            lines.append(line)
    return module, [Statement(*pair) for pair in zip(lines, ast.parse(source).body, strict=True)]


def joined(module: cst.Module, before: list[Statement], after: list[Statement]) -> str:
    """The source of `module`, which `split` gave as `before`. A line that it split is put back if it is unchanged."""
    lines, parts = [statement.syntax for statement in after], iter(before)
    for line in module.body:
        count = len(line.body) if isinstance(line, cst.SimpleStatementLine) else 1
        own = [next(parts).syntax for _ in range(count)]
        if count > 1 and own[0] in lines:
            at = lines.index(own[0])
            if lines[at : at + count] == own:
                lines[at : at + count] = [line]
    return module.with_changes(body=lines).code


def comments(lines: Sequence[cst.EmptyLine]) -> list[cst.EmptyLine]:
    return [line for line in lines if line.comment]
