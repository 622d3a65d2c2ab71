"""Applies a fragment to a world's source, definition by definition. libcst keeps all else as it was written."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import libcst as cst

from ..lang import __all__ as language_names
from .forms import refuse

_LANG = "worldcode.lang"
_BLANK = cst.EmptyLine()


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
        return int(min([self.tree.lineno, *(mark.lineno for mark in getattr(self.tree, "decorator_list", ()))]))

    @property
    def is_import(self) -> bool:
        return isinstance(self.tree, ast.Import | ast.ImportFrom)

    @property
    def is_docstring(self) -> bool:
        return isinstance(self.tree, ast.Expr) and isinstance(self.tree.value, ast.Constant)

    def has_role(self, role: str) -> bool:
        marks = [getattr(mark, "func", mark) for mark in getattr(self.tree, "decorator_list", ())]
        return any(role in (getattr(mark, "id", None), getattr(mark, "attr", None)) for mark in marks)

    def mentions(self, at_load: bool = False) -> set[str]:
        """The names that it uses; with `at_load`, only those needed before any function is called."""
        found, queue = set(), [self.tree]
        while queue:
            node: Any = queue.pop()
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                found.add(node.id)
            deferred = node.body if at_load and isinstance(node, ast.FunctionDef) else []
            queue += [child for child in ast.iter_child_nodes(node) if child not in deferred]  # type: ignore[misc]
        return found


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


def _comments(lines: Sequence[cst.EmptyLine]) -> list[cst.EmptyLine]:
    return [line for line in lines if line.comment]


def _replacement(old: Statement, new: Statement) -> Statement:
    """`new` where `old` stood. Where the patch is silent on a comment or a constant's annotation, the old one stays."""
    syntax, leading = new.syntax, list(old.syntax.leading_lines)
    if _comments(syntax.leading_lines):
        while leading and leading[-1].comment:
            leading.pop()
        leading += _comments(syntax.leading_lines)
    if isinstance(syntax, cst.SimpleStatementLine) and isinstance(old.syntax, cst.SimpleStatementLine):
        if not syntax.trailing_whitespace.comment:
            syntax = syntax.with_changes(trailing_whitespace=old.syntax.trailing_whitespace)
        before, after = old.syntax.body[0], syntax.body[0]
        if isinstance(before, cst.AnnAssign) and isinstance(after, cst.Assign):
            syntax = syntax.with_changes(body=[before.with_changes(value=after.value)])
    return Statement(syntax.with_changes(leading_lines=leading), new.tree)


def imported(statements: list[Statement]) -> Iterator[tuple[str | None, str, str | None]]:
    """Each import as (module or None, name, alias)."""
    for statement in statements:
        if isinstance(statement.tree, ast.Import | ast.ImportFrom):
            module = "." * getattr(statement.tree, "level", 0) + (getattr(statement.tree, "module", None) or "")
            yield from ((module or None, alias.name, alias.asname) for alias in statement.tree.names)


def import_line(module: str | None, name: str, alias: str | None) -> str:
    return f"{f'from {module} ' if module else ''}import {name}{f' as {alias}' if alias else ''}\n"


def _add_import(body: list[Statement], module: str | None, name: str, alias: str | None) -> None:
    (new,) = split(import_line(module, name, alias))[1]
    for index, statement in enumerate(body):
        if isinstance(statement.tree, ast.ImportFrom) and statement.tree.module == module and name != "*":
            node = statement.syntax.body[0]
            aliases = list(node.names)
            at = next((at for at, other in enumerate(aliases) if other.evaluated_name > name), len(aliases))
            between = aliases[0].comma if len(aliases) > 1 else cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
            added = new.syntax.body[0].names[0].with_changes(comma=between)
            if at == len(aliases):
                added, aliases[-1] = (
                    added.with_changes(comma=aliases[-1].comma),
                    aliases[-1].with_changes(comma=between),
                )
            aliases.insert(at, added)
            body[index] = statement._replace(
                syntax=statement.syntax.with_changes(body=[node.with_changes(names=aliases)])
            )
            return
    head = next((at for at, found in enumerate(body) if not (found.is_import or found.is_docstring)), len(body))
    body.insert(min(head, int(body[0].is_docstring)) if module == "__future__" else head, new)


def _place(body: list[Statement], added: list[Statement]) -> None:
    """Rules go last. Anything else goes before its first use, but after what it needs in order to load."""
    rules = [statement for statement in added if statement.has_role("rule")]
    others = [statement for statement in added if statement not in rules]
    body += others + rules
    for _ in others:
        before = list(body)
        for statement in reversed(others):
            here, names, needs = body.index(statement), set(statement.names), statement.mentions(at_load=True)
            first_use = next((at for at, other in enumerate(body[:here]) if names & other.mentions()), here)
            needed = [at for at, other in enumerate(body[:here]) if other not in others and needs & set(other.names)]
            body.insert(max([first_use, *(at + 1 for at in needed)]), body.pop(here))
        if body == before:
            break
    for at, statement in enumerate(body):
        if at and (statement in added or body[at - 1] in added):
            simple = all(isinstance(found.syntax, cst.SimpleStatementLine) for found in body[at - 1 : at + 1])
            leading = statement.syntax.leading_lines
            if statement in added or (not simple and not leading):
                gap = [_BLANK] * (int(body[at - 1].is_import) if simple else 2)
                spaced = statement._replace(
                    syntax=statement.syntax.with_changes(leading_lines=gap + _comments(leading))
                )
                body[at] = spaced
                added = [spaced if found is statement else found for found in added]


def _index_of(body: list[Statement], names: list[str], line: int) -> int | None:
    found = [at for at, statement in enumerate(body) if set(names) & set(statement.names)]
    if len(found) > 1 or (found and set(body[found[0]].names) != set(names)):
        refuse(f"{names[0]} is not defined by one statement of its own", line, "propose the whole file, with --whole")
    return found[0] if found else None


def apply_fragment(source: str, fragment: str) -> str:
    module, body = split(source)
    patch_module, patch = split(fragment)
    if patch:
        leading = [*patch_module.header, *patch[0].syntax.leading_lines]
        patch[0] = patch[0]._replace(syntax=patch[0].syntax.with_changes(leading_lines=leading))
    added: list[Statement] = []
    seen: set[str] = set()
    for statement in patch:
        line, names = statement.tree.lineno, statement.names
        if isinstance(statement.tree, ast.Delete):
            for target in statement.tree.targets:
                at = _index_of(body, [target.id], line) if isinstance(target, ast.Name) else None
                if at is None:
                    refuse(f"the world has no definition {ast.unparse(target)} to remove", line, "del takes its name")
                del body[at]
        elif names:
            if seen & set(names):
                refuse(f"the patch defines {names[0]} twice", line, "remove one of them")
            seen.update(names)
            if (at := _index_of(body, names, line)) is None:
                added.append(statement)
            else:
                body[at] = _replacement(body[at], statement)
        elif not (statement.is_import or statement.is_docstring):
            hint = "write each def, class or constant whole; put other statements inside a rule or an action"
            refuse("a patch holds only definitions, imports and del", line, hint)
    _place(body, added)

    have = list(imported(body))
    bound = {name for found in body for name in found.names} | {alias or name for _, name, alias in have}
    bound |= {alias or name for _, name, alias in imported(patch)}
    # A patch's author sees the world's imports and easily forgets the one that it lacks.
    forgotten = sorted({name for found in patch for name in free_names(found)} & set(language_names) - bound)
    for wanted in dict.fromkeys([*imported(patch), *((_LANG, name, None) for name in forgotten)]):
        if wanted not in have and wanted != (_LANG, "migration", None):
            _add_import(body, *wanted)
    return module.with_changes(body=[statement.syntax for statement in body]).code


def free_names(statement: Statement) -> set[str]:
    nodes = list(ast.walk(statement.tree))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    return statement.mentions() - local


def without_migration(source: str) -> tuple[str, str | None]:
    """The source less its @migration, and that as a module of its own."""
    module, body = split(source)
    found = [statement for statement in body if statement.has_role("migration")]
    if not found:
        return source, None
    if len(found) > 1:
        refuse("a patch can have only one @migration", found[1].first_line, "join them")
    rest = module.with_changes(body=[statement.syntax for statement in body if statement is not found[0]]).code
    code = module.code_for_node(found[0].syntax.with_changes(leading_lines=[]))
    return rest.rstrip() + "\n", import_line(_LANG, "migration", None) + code
