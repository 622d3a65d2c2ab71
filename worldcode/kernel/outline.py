"""Takes a loaded program apart into pieces, so that the gate can compare two programs name by name."""

import ast
import symtable
from collections import deque
from collections.abc import Iterable, Iterator
from hashlib import sha256
from types import FunctionType, MethodType
from typing import Any

from worldcode_vm.compiler.inference import bound_names
from worldcode_vm.exposure import Exposed
from worldcode_vm.state.records import Record, RecordType
from worldcode_vm.weights import Weighed

from ..wire.inputs import WORLD_FILE
from ..wire.outlines import Piece, Reach, reach

_MUTATORS = frozenset(
    [
        "add",
        "append",
        "clear",
        "close",
        "discard",
        "extend",
        "insert",
        "open",
        "pop",
        "popitem",
        "remove",
        "reverse",
        "setdefault",
        "sort",
        "transfer",
        "update",
    ]
)


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:20]


def _globals(node: ast.stmt) -> tuple[set[str], set[str]]:
    """The top-level names that a statement uses, and those that it binds."""
    top = symtable.symtable(ast.unparse(node), WORLD_FILE, "exec")
    used, tables = set(), [top]
    for table in tables:
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_referenced() and (table is top or s.is_global())}
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    # From 3.12 on, a comprehension's own variables show in the table that holds it.
    private = {name for n in ast.walk(node) if isinstance(n, ast.comprehension) for name, _ in bound_names(n.target)}
    targets = [*getattr(node, "targets", ()), *filter(None, [getattr(node, "target", None)])]
    private -= {name for target in targets for name, _ in bound_names(target)} | {getattr(node, "name", "")}
    return used, bound - private


def _field_beneath(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else getattr(node.func, "value", ast.Pass())
    return [node.attr] if isinstance(node, ast.Attribute) else []


def _facts(nodes: list[ast.stmt]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {
        key: [] for key in ("uses", "reads", "writes", "alters", "makes", "numbers", "texts")
    }
    for statement in nodes:
        found["uses"] += sorted(_globals(statement)[0])
        for node in ast.walk(statement):
            match node:
                case ast.AugAssign(target=ast.Attribute(attr=name)) | ast.Attribute(attr=name, ctx=ast.Load()):
                    found["reads"].append(name)
                case ast.Attribute(attr=name):
                    found["writes"].append(name)
                case ast.Subscript(ctx=ast.Store() | ast.Del()):
                    found["alters"] += _field_beneath(node)
                case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _MUTATORS:
                    found["alters"] += _field_beneath(owner)
                case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
                    found["makes"] += [f"{name}.{keyword.arg or '*'}" for keyword in keywords] + [f"{name}.*"] * bool(
                        args
                    )
                case ast.Name(id="getattr"):
                    found["reads"].append("*")
                case ast.MatchClass(patterns=positional, kwd_attrs=names):
                    found["reads"] += names + ["*"] * bool(positional)
                case ast.Constant(value=str() as text) if len(text) <= 40:
                    found["texts"].append(text)
                case ast.Constant(value=int() | float() as number) if type(number) is not bool and abs(number) < 1e18:
                    found["numbers"].append(number)
    return {key: list(dict.fromkeys(values)) for key, values in found.items()}


def _span(node: ast.stmt) -> list[int]:
    return [min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))]), node.end_lineno or 0]


class Outline:
    def __init__(self, source: str, names: dict[str, Any]) -> None:
        self.tree, self.names = ast.parse(source), names
        self.pieces: dict[str, Piece] = {}
        self._code_at: dict[int, str] = {}
        groups: dict[str, list[ast.stmt]] = {}
        for name, node in self._statements():
            groups.setdefault(name, []).append(node)
            if not isinstance(node, ast.ClassDef):
                self._code_at |= dict.fromkeys(range(_span(node)[0], _span(node)[1] + 1), _digest(ast.dump(node)))
        for name, nodes in groups.items():
            first = nodes[0]
            kinds = {ast.FunctionDef: "def", ast.ClassDef: "class", ast.Import: "import", ast.ImportFrom: "import"}
            owner, _, member = name.rpartition(".")
            record = names.get(owner)
            is_field = isinstance(record, RecordType) and member in record._vm_declared
            value = None if is_field else vars(record).get(member) if isinstance(record, type) else names.get(name)
            code = _digest("".join(map(ast.dump, nodes)))
            kind = "field" if is_field else kinds.get(type(first), "value")
            self.pieces[name] = Piece(kind, code, self._fingerprint(value, {}), _span(first), **_facts(nodes))

    def _statements(self) -> Iterator[tuple[str, ast.stmt]]:
        """Each name with the syntax that gives it its meaning."""
        for node in self.tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    single = type(node)(**{**vars(node), "names": [alias]})
                    yield (alias.asname or alias.name).split(".")[0], single
            elif isinstance(node, ast.ClassDef):
                yield node.name, ast.ClassDef(**{**vars(node), "body": [ast.Pass()]})
                for member in node.body:
                    yield from ((f"{node.name}.{name}", member) for name in _globals(member)[1])
            else:
                used, bound = _globals(node)
                is_definition = isinstance(node, ast.FunctionDef | ast.Assign | ast.AnnAssign) and bound
                # A loose statement, such as TABLE["a"] = 1, belongs to every value that it mentions.
                touched = {name for name in used if isinstance(self.names.get(name), list | dict | deque | Weighed)}
                yield from ((name, node) for name in sorted(bound if is_definition else bound | touched))

    def _fingerprint(self, value: Any, known: dict[int, str]) -> str:
        """Catches a constant that another statement changed while the program loaded."""
        if value is None or type(value) in (int, float, str, bool, range):
            return _digest(repr(value))
        if id(value) not in known:
            known[id(value)] = "cycle"
            parts: Iterable[Any] = ()
            label = value.__name__ if isinstance(value, type) else type(value).__name__
            if isinstance(value, dict):
                parts = [*value, *value.values(), getattr(value, "default_factory", None)]
            elif isinstance(value, list | tuple | deque | Weighed):
                parts = value._held() if isinstance(value, Weighed) else value
            elif isinstance(value, Record):
                parts = [getattr(value, field.slot) for field in value._vm_fields.values()]
            elif isinstance(value, MethodType):
                parts = [value.__self__, value.__func__]
            elif isinstance(value, property | staticmethod | classmethod):
                parts = [getattr(value, name, None) for name in ("fget", "fset", "__func__")]
            elif isinstance(value, FunctionType):
                label = value.__qualname__
                if value.__code__.co_filename == WORLD_FILE:
                    label += self._code_at.get(value.__code__.co_firstlineno, "")
                    cells = [cell.cell_contents for cell in value.__closure__ or ()]
                    parts = [*cells, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            elif isinstance(value, Exposed):
                label = repr(value)
            known[id(value)] = _digest(label + "".join(self._fingerprint(part, known) for part in parts))
        return known[id(value)]

    def reach(self, roots: Iterable[str]) -> Reach:
        return reach(self.pieces, roots)

    def statement_spans(self) -> list[list[int]]:
        """The first and last line of each statement inside a function, without the statements that it holds."""
        spans = set()
        for function in ast.walk(self.tree):
            if isinstance(function, ast.FunctionDef):
                body = function.body[ast.get_docstring(function) is not None :]
                for node in (node for top in body for node in ast.walk(top) if isinstance(node, ast.stmt)):
                    inner = [
                        child.lineno for child in ast.walk(node) if isinstance(child, ast.stmt) and child is not node
                    ]
                    spans.add((node.lineno, max(node.lineno, min(inner, default=(node.end_lineno or 0) + 1) - 1)))
        return [list(span) for span in sorted(spans)]
