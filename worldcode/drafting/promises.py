"""A draft's invariants and examples, followed from one repair to the next, so that none is weakened unnoticed."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from ..patches.statements import first_line

_ROLES = ("invariant", "example")
_DEFINITION = re.compile(r"^@(?:\w+\.)*(invariant|example)\b.*\ndef (\w+).*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)


class Promise(NamedTuple):
    """An invariant or an example of a draft."""

    role: str
    name: str
    line: int
    source: str
    code: str  # without comments or layout
    rests_on: dict[str, tuple[str, str]]  # the code and source of each helper, constant and method that it uses


class PromiseChange(TypedDict):
    """An invariant or an example that a repair changed or dropped."""

    role: str
    name: str
    change: str  # "changed" or "dropped"
    through: str | None  # the helper, constant or method that changed, if the promise itself did not
    now: str | None
    was: str


def parsed(source: str) -> ast.Module | None:
    """The syntax tree of `source`, or None if it has none."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _statements_by_name(body: list[ast.stmt], owner: str = "") -> dict[str, list[ast.stmt]]:
    """The statements that give each name its meaning. Fields hold data and no code, so they are left out."""
    named: dict[str, list[ast.stmt]] = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            named |= _statements_by_name(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            named.setdefault(owner + node.name, []).append(node)
        elif not owner:
            mentions = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
            bound = {mention.id for mention in mentions if isinstance(mention.ctx, ast.Store)}
            for name in {mention.id for mention in mentions}:
                if name in bound or (name in named and not isinstance(node, ast.Assign | ast.AnnAssign)):
                    named.setdefault(name, []).append(node)
    return named


def _used(named: dict[str, list[ast.stmt]], root: str) -> list[str]:
    """The names that `root` uses, directly or through others."""
    reached = [root]
    for name in reached:
        nodes = [part for node in named[name] for part in ast.walk(node)]
        words = {node.id for node in nodes if isinstance(node, ast.Name)}
        members = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        reached += [
            other for other in named if other not in reached and (other in words or other.partition(".")[2] in members)
        ]
    return reached[1:]


def _in_text(source: str) -> list[Promise]:
    """The promises of a draft that has a syntax error, as far as a pattern can find them."""
    matched = []
    for match in _DEFINITION.finditer(source):
        text = match[0].rstrip()
        line = source.count("\n", 0, match.start()) + 1
        tree = parsed(text)
        matched.append(Promise(match[1], match[2], line, text, ast.dump(tree.body[0]) if tree else text, {}))
    return matched


def _in_tree(tree: ast.Module, source: str) -> Iterator[Promise]:
    lines = source.split("\n")
    named = _statements_by_name(tree.body)
    imports = [alias for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    aliases = {alias.asname: alias.name for alias in imports}

    def code_and_source(name: str) -> tuple[str, str]:
        text = [line for node in named[name] for line in lines[first_line(node) - 1 : node.end_lineno]]
        return "".join(map(ast.dump, named[name])), "\n".join(text)

    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        for decorator in function.decorator_list:
            word = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator).rpartition(".")[2]
            if (role := aliases.get(word, word)) in _ROLES:
                code, text = code_and_source(function.name)
                rests_on = {name: code_and_source(name) for name in _used(named, function.name)}
                yield Promise(role, function.name, first_line(function), text, code, rests_on)


def promises(source: str) -> list[Promise]:
    """The invariants and examples of a draft, even one that does not parse."""
    try:
        return list(_in_tree(tree, source)) if (tree := parsed(source)) else _in_text(source)
    except RecursionError:
        return []


def _change(old: Promise, through: str | None, was: str, now: str | None) -> PromiseChange:
    change = "dropped" if now is None else "changed"
    return {"role": old.role, "name": old.name, "change": change, "through": through, "now": now, "was": was}


def changes(drafts: list[str]) -> list[PromiseChange]:
    """Each version of an invariant or example that an earlier draft had, and that the last has not."""
    last = {(promise.role, promise.name): promise for promise in promises(drafts[-1])}
    rows: dict[tuple[str, str, str], PromiseChange] = {}  # by the old code, so that each version is listed once
    for old in (promise for source in drafts[:-1] for promise in promises(source)):
        new = last.get((old.role, old.name))
        if new is None or new.code != old.code:
            rows[old.role, old.name, old.code] = _change(old, None, old.source, new.source if new else None)
        for name, (code, text) in old.rests_on.items():
            if new and name in new.rests_on and new.rests_on[name][0] != code:
                rows[old.role, old.name, code] = _change(old, name, text, new.rests_on[name][1])
    return list(rows.values())
