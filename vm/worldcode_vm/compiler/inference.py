"""What can be proved about a function's values, so that guards which could never fire are left out.

Annotations are not trusted: only what the code does counts.
"""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from itertools import pairwise
from typing import Any, TypeGuard

from .ast_builders import parameter_names
from .tree_walk import walk

Function = ast.FunctionDef | ast.Lambda


class Kind(IntEnum):
    """What is known of a value's type. Each kind includes those before it."""

    FLOAT = 1
    NUMBER = 2
    UNREPEATABLE = 3  # a number, set or Counter: nothing that `*` repeats or `%` formats
    ANY = 4


_BUILTIN_KINDS = dict.fromkeys(("abs", "bool", "int", "len", "ord", "round"), Kind.NUMBER) | {"float": Kind.FLOAT}
_ORDERING = ast.Lt | ast.LtE | ast.Gt | ast.GtE
_BORROWERS = frozenset({"all", "any", "enumerate", "len", "list", "max", "min", "set", "sorted", "sum", "tuple", "zip"})


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """All in a function but the insides of the functions that it defines."""
    queue = list(ast.iter_child_nodes(function))
    while queue:
        node = queue.pop()
        yield node
        if not isinstance(node, Function):
            queue += ast.iter_child_nodes(node)


def last_name(node: ast.AST) -> str:
    """The `b` of `b` or of `a.b`. Nothing for any other node."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def is_sum_or_product(node: ast.AST) -> TypeGuard[ast.BinOp]:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult)


def may_be_dataclass(node: ast.ClassDef) -> bool:
    """Whether a class has a decorator that could be `dataclass`, under whatever name."""
    return any(last_name(decorator) not in ("protected", "total_ordering") for decorator in node.decorator_list)


def bound_names(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Every binding of a name anywhere under `tree`, with the node that makes it."""
    for node in walk(tree):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id, node
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).split(".")[0], node
        elif not isinstance(node, ast.keyword):
            for field in ("name", "rest", "arg"):
                if isinstance(name := getattr(node, field, None), str):
                    yield name, node


class Facts:
    """The facts about one function's local names. With no function, there are none.

    If the program `has_operators` of its own, an operation on what may be no number can run any code and give anything.
    """

    def __init__(self, rebound: frozenset[str], has_operators: bool, function: Function | None = None) -> None:
        self.has_operators = has_operators
        self.rebound = rebound  # built-in names that may mean something else here
        self.kinds: dict[str, Kind] = {}
        self.private: dict[str, str] = {}  # names whose list or dict is made here and never handed on
        self.unshared: set[str] = set()  # local names that only this function's own statements can bind
        self.computed: set[str] = set()  # names that hold only sums, differences and products, and so no bool or Enum
        self.compared: frozenset[str] = frozenset()  # names that are numbers here, as they were ordered against one
        if function is not None:
            self._infer(function)

    def builtin(self, node: ast.AST) -> str:
        """The name of the built-in that `node` calls, if it does."""
        match node:
            case ast.Call(func=ast.Name(id=name)) if name not in self.rebound:
                return name
        return ""

    @contextmanager
    def assuming(self, numbers: Iterable[str]) -> Iterator[None]:
        """While lowering code that runs only when these names hold numbers."""
        known = self.kinds
        self.kinds = known | dict.fromkeys(numbers, Kind.NUMBER)
        yield
        self.kinds = known

    def numbers_if_true(self, tests: list[ast.expr], region: ast.AST) -> dict[ast.expr, set[str]]:
        """For each of `tests`, the names that it orders against a number, and that `region` does not bind.

        Only a number can be so ordered. That spares guards which would do nothing. It gives a name no kind, since
        kinds decide what is charged.
        """
        proofs: dict[ast.expr, set[str]] = {}
        for test in tests:
            if isinstance(test, ast.Compare) and not self.has_operators:
                for op, sides in zip(test.ops, pairwise([test.left, *test.comparators]), strict=True):
                    known, other = sorted(sides, key=self.kind)
                    is_news = isinstance(op, _ORDERING) and self.kind(known) <= Kind.NUMBER < self.kind(other)
                    if is_news and isinstance(other, ast.Name) and other.id in self.unshared:
                        proofs.setdefault(test, set()).add(other.id)
        bound = {name for name, _ in bound_names(region)} if proofs else set()
        return {test: names - bound for test, names in proofs.items()}

    @contextmanager
    def having_compared(self, names: Iterable[str]) -> Iterator[None]:
        """While lowering code where just these names are `compared`."""
        before, self.compared = self.compared, frozenset(names)
        yield
        self.compared = before

    def counters(self, comprehension: Any) -> list[str]:
        """The variables of a comprehension that nothing in it binds but a loop over `range`."""
        bindings = [name for name, _ in bound_names(comprehension)]
        targets = [clause.target for clause in comprehension.generators if self.builtin(clause.iter) == "range"]
        return [target.id for target in targets if isinstance(target, ast.Name) and bindings.count(target.id) == 1]

    def kind(self, node: ast.AST) -> Kind:
        """The narrowest kind that the value of `node` is sure to have."""
        match node:
            case ast.BinOp(left=left, op=op, right=right) if self.has_operators:
                sides = self.kind(left), self.kind(right)
                return self.result(sides[0], op, sides[1]) if max(sides) <= Kind.NUMBER else Kind.ANY
            case ast.UnaryOp(op=ast.Invert() | ast.UAdd() | ast.USub(), operand=operand) if self.has_operators:
                return Kind.NUMBER if self.kind(operand) <= Kind.NUMBER else Kind.ANY
            case ast.Compare() | ast.Call(func=ast.Name(id="abs" | "round")) if self.has_operators:
                return Kind.ANY
            case ast.Constant(value=float()):
                return Kind.FLOAT
            case ast.Constant(value=int()) | ast.Compare() | ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return Kind.NUMBER
            case ast.Name(id=name):
                return self.kinds.get(name, Kind.ANY)
            case ast.UnaryOp(operand=operand):
                return min(self.kind(operand), Kind.UNREPEATABLE)
            case ast.IfExp(body=body, orelse=orelse):
                return max(self.kind(body), self.kind(orelse))
            case ast.BinOp(left=left, op=op, right=right):
                return self.result(self.kind(left), op, self.kind(right))
            case ast.Call(args=[_, _, *_] as args, keywords=[]) if self.builtin(node) in ("min", "max"):
                return max(map(self.kind, args))
        return _BUILTIN_KINDS.get(self.builtin(node), Kind.ANY)

    @staticmethod
    def result(left: Kind, op: ast.operator, right: Kind) -> Kind:
        """The kind of `left op right`."""
        least, most = min(left, right), max(left, right)
        match op:
            case ast.Div():
                return Kind.FLOAT
            case ast.FloorDiv() | ast.Pow() | ast.LShift() | ast.RShift():
                return min(least, Kind.NUMBER)
            case ast.Mod():
                return Kind.ANY if left is Kind.ANY else min(least, Kind.NUMBER)
            case ast.Mult():
                return Kind.FLOAT if least is Kind.FLOAT else Kind.ANY if most is Kind.ANY else Kind.NUMBER
            case ast.Add():
                return least
            case ast.Sub():
                return min(least, Kind.UNREPEATABLE)
        return Kind.NUMBER if most <= Kind.NUMBER else Kind.ANY  # `1 | int` is a type

    def _new_container_type(self, node: ast.AST) -> str:
        """Gives "list" or "dict" if `node` surely makes a new one, and else nothing."""
        match node:
            case ast.List() | ast.ListComp() | ast.BinOp(left=ast.List(), op=ast.Mult()):
                return "list"
            case ast.Dict() | ast.DictComp():
                return "dict"
        return {"list": "list", "sorted": "list", "dict": "dict"}.get(self.builtin(node), "")

    def _infer(self, function: Function) -> None:
        """Fill in `kinds`, by widening each name until nothing changes, and then `private`."""
        values: dict[int, ast.AST] = {}  # by the id of the Name that each is assigned to
        local: set[str] = set()
        for node in own_nodes(function):
            for target, value in self.assignments(node):
                values[id(target)] = value
                if not isinstance(node, ast.comprehension):
                    local.add(target.id)
        sources: dict[str, list[ast.AST]] = {name: [] for name in local}
        nodes = walk(function)
        shared = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
        by_walrus = {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}  # perhaps in a generator
        self.unshared = local.union(parameter_names(function.args)) - shared - by_walrus
        for name, binding in bound_names(function):
            if name in sources:
                if id(binding) in values and name not in shared:
                    sources[name].append(values[id(binding)])
                else:
                    del sources[name]

        self.computed = {name for name, assigned in sources.items() if all(map(is_sum_or_product, assigned))}
        self.kinds = dict.fromkeys(sources, Kind.FLOAT)
        for _ in range(12):
            widened = {name: max(self.kinds[name], *map(self.kind, sources[name])) for name in sources}
            if widened == self.kinds:
                break
            self.kinds = widened
        else:
            self.kinds = {}

        if self.has_operators:
            return
        container_types = {
            name: {self._new_container_type(value) for value in assigned} for name, assigned in sources.items()
        }
        self.private = {
            name: kinds.pop() for name, kinds in container_types.items() if len(kinds) == 1 and "" not in kinds
        }
        borrowed = {id(used) for node in own_nodes(function) for used in self._borrows(node)}
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and id(node) not in borrowed:
                self.private.pop(node.id, None)
            elif isinstance(node, ast.GeneratorExp):  # may run after a `return` has handed the name on
                for inner in walk(node):
                    match inner:
                        case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
                            self.private.pop(name, None)

    def assignments(self, node: ast.AST) -> Iterator[tuple[ast.Name, ast.AST]]:
        """Each plain name that `node` assigns, with an expression of the same kind as its new value."""
        match node:
            case (
                ast.Assign(targets=[ast.Name() as target], value=value)
                | ast.AnnAssign(target=ast.Name() as target, value=ast.expr() as value)
            ):
                yield target, value
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=parts)):
                if len(targets) == len(parts) and not any(isinstance(e, ast.Starred) for e in targets + parts):
                    yield from ((t, p) for t, p in zip(targets, parts, strict=True) if isinstance(t, ast.Name))
            case ast.AugAssign(target=ast.Name() as target, op=op, value=value):
                yield target, ast.BinOp(ast.Name(target.id, ast.Load()), op, value)
            case (
                ast.For(target=ast.Name() as target, iter=source)
                | ast.comprehension(target=ast.Name() as target, iter=source)
            ) if self.builtin(source) == "range":
                yield target, ast.Constant(0)

    def _borrows(self, node: ast.AST) -> list[ast.AST]:
        """The parts of `node` whose value it uses without letting anything else keep or store it."""
        match node:
            case ast.Subscript(value=used) | ast.Call(func=ast.Attribute(value=used)) | ast.UnaryOp(operand=used):
                return [used]
            case ast.For(iter=used) | ast.comprehension(iter=used) | ast.If(test=used) | ast.While(test=used):
                return [used]
            case ast.Return(value=ast.expr() as used):
                return [used]
            case ast.Compare(left=left, comparators=others):
                return [left, *others]
            case ast.Call(args=[used], keywords=[]) if self.builtin(node) in _BORROWERS:
                return [used]
        return []


def may_recurse(tree: ast.Module, safe_calls: frozenset[str]) -> set[int]:
    """The ids of the functions that might be re-entered. Only these count their depth.

    `safe_calls` are names, such as built-ins, that are surely not a function of this module.
    """
    functions = [node for node in walk(tree) if isinstance(node, ast.FunctionDef)]
    by_name: dict[str, list[ast.FunctionDef]] = {}
    for function in functions:
        by_name.setdefault(function.name, []).append(function)
    variables = {name for name, node in bound_names(tree) if not isinstance(node, ast.FunctionDef | ast.ClassDef)}
    variables -= safe_calls

    call_values = set()
    mentions: dict[str, set[str]] = {name: set() for name in by_name}
    for function in functions:
        for node in (node for statement in function.body for node in walk(statement)):
            name = last_name(node)
            if name in by_name:
                mentions[function.name].add(name)
            callee = node.func if isinstance(node, ast.Call) else None
            is_variable = isinstance(callee, ast.Name) and callee.id in variables
            if is_variable or not isinstance(callee, ast.Name | ast.Attribute | None):
                call_values.add(id(function))  # it calls a value, which could be anything

    # Peel off the functions that mention no other, until only cycles and their callers are left.
    callers: dict[str, list[str]] = {name: [] for name in by_name}
    for name, others in mentions.items():
        for other in others:
            callers[other].append(name)
    leaves = [name for name, others in mentions.items() if not others]
    for leaf in leaves:
        for caller in callers[leaf]:
            mentions[caller].discard(leaf)
            if not mentions[caller]:
                leaves.append(caller)
    return call_values | {id(function) for function in functions if mentions[function.name]}
