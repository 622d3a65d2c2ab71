"""A draft's invariants and examples, followed from one repair to the next, so that none is weakened unnoticed."""

import ast
import re
from typing import Any, NamedTuple

from ..patches.statements import first_line

_ROLES = ("invariant", "example")
_DEFINITION = re.compile(r"^@(?:\w+\.)*(invariant|example)\b.*\ndef (\w+).*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)


class Promise(NamedTuple):
    role: str
    name: str
    line: int
    source: str
    code: str  # without comments or layout
    rests_on: dict[str, tuple[str, str]]  # the code and source of each helper, constant and method that it uses


def parsed(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _named(body: list[ast.stmt], owner: str = "") -> dict[str, list[ast.stmt]]:
    """The statements that give each name its meaning. Fields hold data and no code, so they are left out."""
    found: dict[str, list[ast.stmt]] = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            found |= _named(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            found.setdefault(owner + node.name, []).append(node)
        elif not owner:
            for name in {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}:
                is_bound = any(
                    isinstance(part, ast.Name) and part.id == name and isinstance(part.ctx, ast.Store)
                    for part in ast.walk(node)
                )
                if is_bound or (name in found and not isinstance(node, ast.Assign | ast.AnnAssign)):
                    found.setdefault(name, []).append(node)
    return found


def _used(named: dict[str, list[ast.stmt]], root: str) -> list[str]:
    reached = [root]
    for name in reached:
        nodes = [part for node in named[name] for part in ast.walk(node)]
        words = {node.id for node in nodes if isinstance(node, ast.Name)}
        members = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        reached += [
            other for other in named if other not in reached and (other in words or other.partition(".")[2] in members)
        ]
    return reached[1:]


def _in_broken(source: str) -> list[Promise]:
    """A draft with a syntax error has made its promises all the same."""
    found = []
    for match in _DEFINITION.finditer(source):
        text, line = match[0].rstrip(), source.count("\n", 0, match.start()) + 1
        tree = parsed(text)
        found.append(Promise(match[1], match[2], line, text, ast.dump(tree.body[0]) if tree else text, {}))
    return found


def promises(source: str) -> list[Promise]:
    try:
        return _in_sound(tree, source) if (tree := parsed(source)) else _in_broken(source)
    except RecursionError:
        return []


def _in_sound(tree: ast.Module, source: str) -> list[Promise]:
    lines, named = source.split("\n"), _named(tree.body)
    imports = [alias for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    aliases = {alias.asname: alias.name for alias in imports}

    def forms(name: str) -> tuple[str, str]:
        text = [line for node in named[name] for line in lines[first_line(node) - 1 : node.end_lineno]]
        return "".join(map(ast.dump, named[name])), "\n".join(text)

    found = []
    for node in tree.body:
        for mark in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
            word = ast.unparse(mark.func if isinstance(mark, ast.Call) else mark).rpartition(".")[2]
            if isinstance(node, ast.FunctionDef) and (role := aliases.get(word, word)) in _ROLES:
                code, text = forms(node.name)
                rests_on = {name: forms(name) for name in _used(named, node.name)}
                found.append(Promise(role, node.name, first_line(node), text, code, rests_on))
    return found


def changes(drafts: list[str]) -> list[dict[str, Any]]:
    """Each version of an invariant or example that an earlier draft had, and that the last has not."""
    last = {(found.role, found.name): found for found in promises(drafts[-1])}
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for old in (found for source in drafts[:-1] for found in promises(source)):
        new, where = last.get((old.role, old.name)), {"role": old.role, "name": old.name}
        if new is None or new.code != old.code:
            change = {"change": "changed" if new else "dropped", "through": None, "now": new and new.source}
            rows[old.role, old.name, old.code] = {**where, **change, "was": old.source}
        for name, (code, text) in old.rests_on.items() if new else ():
            now = new.rests_on.get(name) if new else None
            if now and now[0] != code:
                change = {"change": "changed", "through": name, "now": now[1]}
                rows[old.role, old.name, code] = {**where, **change, "was": text}
    return list(rows.values())
