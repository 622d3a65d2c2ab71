"""Applies a fragment to a world's source, definition by definition. libcst keeps all else as it was written."""

import ast
from collections.abc import Iterator
from typing import Any

import libcst as cst

from ..lang import __all__ as language_names
from .forms import refuse
from .placement import place
from .statements import Statement, comments, joined, split

_LANG = "worldcode.lang"


def _replacement(old: Statement, new: Statement) -> Statement:
    """`new` where `old` stood. Where the patch is silent on a comment or a constant's annotation, the old one stays."""
    syntax = new.syntax
    leading = list(old.syntax.leading_lines)
    if comments(syntax.leading_lines):
        while leading and leading[-1].comment:
            leading.pop()
        leading += comments(syntax.leading_lines)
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
    """The source of one import, as `imported` gives it."""
    line = f"from {module} import {name}" if module else f"import {name}"
    return f"{line} as {alias}\n" if alias else f"{line}\n"


def _with_alias(line: Any, added: cst.ImportAlias) -> Any:
    """A `from` import with one more name, in order, and laid out like the others."""
    aliases = list(line.body[0].names)
    later = (index for index, other in enumerate(aliases) if other.evaluated_name > added.evaluated_name)
    index = next(later, len(aliases))
    between = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
    if len(aliases) > 1 and isinstance(gap := aliases[0].comma.whitespace_after, cst.ParenthesizedWhitespace):
        between = cst.Comma(whitespace_after=gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[]))
    comma = between
    if index == len(aliases):
        comma = aliases[-1].comma
        aliases[-1] = aliases[-1].with_changes(comma=between)
    aliases.insert(index, added.with_changes(comma=comma))
    return line.with_changes(body=[line.body[0].with_changes(names=aliases)])


def _add_import(body: list[Statement], module: str | None, name: str, alias: str | None) -> None:
    """Add the name to a `from` import of its module, or else add a line below the imports at the top."""
    (new,) = split(import_line(module, name, alias))[1]
    for index, statement in enumerate(body):
        tree = statement.tree
        if isinstance(tree, ast.ImportFrom) and tree.module == module and "*" not in (name, tree.names[0].name):
            body[index] = Statement(_with_alias(statement.syntax, new.syntax.body[0].names[0]), tree)
            return
    if module == "__future__":
        body.insert(1 if body[0].is_docstring else 0, new)
    else:
        code = (index for index, statement in enumerate(body) if not (statement.is_import or statement.is_docstring))
        body.insert(next(code, len(body)), new)


def _remove(body: list[Statement], index: int) -> None:
    """Remove a statement with the comment just above it. A heading further up, and the gap above a group, stay."""
    above = list(body.pop(index).syntax.leading_lines)
    while above and above[-1].comment:
        above.pop()
    if index < len(body):
        leading = list(body[index].syntax.leading_lines)
        if comments(above) or not leading or leading[0].comment:
            body[index] = body[index].led_by(above + comments(leading))


def _index_of(body: list[Statement], names: list[str], line: int) -> int | None:
    """The position of the one statement that defines just `names`, or None. `line` is the patch's, for messages."""
    matches = [index for index, statement in enumerate(body) if set(names) & set(statement.names)]
    if len(matches) > 1 or (matches and set(body[matches[0]].names) != set(names)):
        refuse(f"{names[0]} is not defined by one statement of its own", line, "propose the whole file, with --whole")
    return matches[0] if matches else None


def apply_fragment(source: str, fragment: str) -> str:
    """`source` with the fragment's definitions replaced, added or deleted. Raises Unappliable."""
    module, original = split(source)
    body = list(original)
    patch_module, patch = split(fragment)
    if patch:
        leading = [*patch_module.header, *patch[0].syntax.leading_lines]
        patch[0] = patch[0].led_by(leading)
    added: list[Statement] = []
    migrations: list[Statement] = []
    defined: set[str] = set()
    for statement in patch:
        line = statement.tree.lineno
        names = statement.names
        if isinstance(statement.tree, ast.Delete):
            for target in statement.tree.targets:
                index = _index_of(body, [target.id], line) if isinstance(target, ast.Name) else None
                if index is None:
                    refuse(f"the world has no definition {ast.unparse(target)} to remove", line, "del takes its name")
                _remove(body, index)
        elif statement.has_role("migration"):
            migrations.append(statement)  # it is no part of the world, so it replaces nothing there
        elif names:
            if defined & set(names):
                refuse(f"the patch defines {names[0]} twice", line, "remove one of them")
            defined.update(names)
            if (index := _index_of(body, names, line)) is None:
                added.append(statement)
            else:
                body[index] = _replacement(body[index], statement)
        elif not (statement.is_import or statement.is_docstring):
            hint = "write each def, class or constant whole; put other statements inside a rule or an action"
            refuse("a patch holds only definitions, imports and del", line, hint)
    if len(migrations) > 1:
        refuse("a patch can have only one @migration", migrations[1].first_line, "join them")
    place(body, added, defined)
    body += migrations
    _merge_imports(body, patch)
    return joined(module, original, body)


def _merge_imports(body: list[Statement], patch: list[Statement]) -> None:
    """Add the patch's imports to `body`, and those of `worldcode.lang` that it uses without importing."""
    present = list(imported(body))
    bound = {name for statement in body for name in statement.names} | {alias or name for _, name, alias in present}
    bound |= {alias or name for _, name, alias in imported(patch)}
    # A patch's author sees the world's imports and easily forgets the one that it lacks.
    used = {name for statement in patch for name in statement.free_names()}
    forgotten = sorted(used & set(language_names) - bound)
    for needed in dict.fromkeys([*imported(patch), *((_LANG, name, None) for name in forgotten)]):
        if needed not in present and needed != (_LANG, "migration", None):
            _add_import(body, *needed)


def without_migration(source: str) -> tuple[str, str | None]:
    """The source less its @migration, and that as a module of its own."""
    module, body = split(source)
    migrations = [statement for statement in body if statement.has_role("migration")]
    if not migrations:
        return source, None
    if len(migrations) > 1:
        refuse("a patch can have only one @migration", migrations[1].first_line, "join them")
    rest = joined(module, body, [statement for statement in body if statement is not migrations[0]])
    code = module.code_for_node(migrations[0].syntax.with_changes(leading_lines=[]))
    return rest.rstrip() + "\n", import_line(_LANG, "migration", None) + code
