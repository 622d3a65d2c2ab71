"""Lowers expressions: each operation whose cost or safety depends on its operands gets a guard.

A guard has the form `t if <quick test of (t := operand)> else slow(t)`. It covers one operand and is
done with `t` at once, so evaluation order is Python's and one temporary serves for all.
"""

import ast
import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..runtime.attributes import HOST_NAMES
from ..runtime.strings import NEVER_LONGER
from .build import both, call, compare, constant, is_type, load, store, untracked, vm
from .costs import surcharge
from .inference import Facts, Kind
from .walking import walk

Test = Callable[[ast.expr, ast.expr], ast.expr]  # given the operand's first and later mentions

_SMALL = (1 << 30) - 1  # CPython compares ints of one digit without a call
_SHORT = 128  # characters, which any one pass crosses in about the time of a call
_PURE = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant, ast.operator, ast.unaryop, ast.expr_context)
_CONSTRUCTORS = frozenset({"bool", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple"})
# Methods that take constant time, by the number of arguments: (type, changes its object).
_QUICK_METHODS = {
    ("append", 1): ("list", True),
    ("pop", 0): ("list", True),
    ("get", 1): ("dict", False),
    ("get", 2): ("dict", False),
    ("setdefault", 2): ("dict", True),
}


def is_of(name: str) -> Test:
    return lambda first, _: is_type(first, name)


def _is_number(first: ast.expr, later: ast.expr) -> ast.expr:
    return ast.BoolOp(ast.Or(), [is_type(first, "int"), is_type(later, "float")])


def _small_number(first: ast.expr, later: ast.expr) -> ast.expr:
    small = compare(later, ast.Lt(), constant(_SMALL)), compare(later, ast.Gt(), constant(-_SMALL))
    return ast.BoolOp(ast.Or(), [both(is_type(first, "int"), *small), is_type(later, "float")])


def _short_text(first: ast.expr, later: ast.expr) -> ast.expr:
    return both(is_type(first, "str"), compare(call("len", later), ast.Lt(), constant(_SHORT)))


def _not_tuple(first: ast.expr, _: ast.expr) -> ast.expr:
    return compare(call("type", first), ast.IsNot(), vm("tuple"))


def _is_small_constant(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp):
        return _is_small_constant(node.operand)
    if isinstance(node, ast.Tuple | ast.List):
        return len(node.elts) <= 16 and all(map(_is_small_constant, node.elts))
    return isinstance(node, ast.Constant) and not (isinstance(node.value, str) and len(node.value) > 256)


def has_star(target: ast.AST) -> bool:
    return isinstance(target, ast.Tuple | ast.List) and any(
        isinstance(part, ast.Starred) or has_star(part) for part in target.elts
    )


class Expressions(ast.NodeTransformer):
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.temp: str | None = "_vm_t"  # None where Python forbids `:=`
        self.numbered = 0
        self._in_formula = False

    @contextmanager
    def using(self, temp: str | None) -> Iterator[None]:
        before, self.temp = self.temp, self.temp and temp
        yield
        self.temp = before

    def fresh(self) -> str:
        self.numbered += 1
        return f"_vm_{self.numbered}"

    def choose(
        self, value: ast.expr, test: Test, quick: Callable[[ast.expr], ast.expr], slow: Callable[[ast.expr], ast.expr]
    ) -> ast.expr:
        if isinstance(value, ast.Name):
            first: ast.expr = value
            later = value
        elif self.temp is None:
            return slow(value)
        else:
            first, later = ast.NamedExpr(store(self.temp), value), load(self.temp)
        return ast.IfExp(test(first, later), quick(later), slow(later))

    def guard(self, value: ast.expr, test: Test, slow: str) -> ast.expr:
        return self.choose(value, test, lambda it: it, lambda it: call(slow, it))

    def lower(self, node: ast.expr) -> ast.expr:
        lowered: ast.expr = self.visit(node)
        return lowered

    def is_number(self, node: ast.expr) -> bool:
        return self.facts.kind(node) <= Kind.NUMBER

    def private(self, node: ast.expr) -> str:
        return self.facts.private.get(node.id, "") if isinstance(node, ast.Name) else ""

    def consumed(self, node: ast.expr) -> ast.expr:
        """Lower a value that is used up at once, so that a number cannot grow through it."""
        return self._formula(node, checked=False) if isinstance(node, ast.BinOp) else self.lower(node)

    def key(self, node: ast.expr, kept: bool = False) -> ast.expr:
        """Lower a value that is hashed. One that is `kept` can be read back, so it must not grow unchecked."""
        if isinstance(node, ast.Tuple) and not has_star(node):
            return ast.Tuple([self.key(part, kept) for part in node.elts], ast.Load())
        if isinstance(node, ast.Constant | ast.JoinedStr) or self.facts.kind(node) < Kind.ANY:
            return self.lower(node) if kept else self.consumed(node)
        return self.guard(self.lower(node), _not_tuple, "hashed")

    def weighed(self, node: ast.expr) -> ast.expr:
        return self.consumed(node) if self.is_number(node) else self.guard(self.lower(node), is_of("ATOMS"), "weigh")

    def each(self, source: ast.expr) -> ast.expr:
        """An iterable that a loop runs over."""
        match source:
            case ast.Call(ast.Attribute(owner, "items" | "keys" | "values" as name), [], []):
                method = self.method(self.lower(owner), name, is_of("dict"))
                return call("each", ast.Call(method, [], []), vm("fuel"))
        return call("each", self.lower(source), vm("fuel"))

    def method(self, owner: ast.expr, name: str, test: Test) -> ast.expr:
        return self.choose(
            owner,
            test,
            lambda it: ast.Attribute(it, name, ast.Load()),
            lambda it: call("attribute", it, constant(name)),
        )

    def runs_no_code(self, node: ast.expr) -> bool:
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                return all(map(self.runs_no_code, parts))
            case ast.UnaryOp(operand=operand):
                return self.runs_no_code(operand)
            case ast.BinOp(left=left, right=right):
                return self.is_number(node) and self.runs_no_code(left) and self.runs_no_code(right)
        return isinstance(node, ast.Name | ast.Constant)

    def hold(self, values: list[ast.expr]) -> tuple[list[ast.expr], list[ast.expr]]:
        """Always true tests that evaluate `values` in turn, and the names that then hold them.

        A write tests its target after these, since working out a key or an argument may put the target in state.
        """
        names = [self.fresh() for _ in values]
        pairs = zip(names, values, strict=True)
        tests = [compare(ast.NamedExpr(store(name), value), ast.Is(), load(name)) for name, value in pairs]
        return [*tests], [*map(load, names)]

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._formula(node, checked=True)

    def _formula(self, node: ast.BinOp, checked: bool) -> ast.expr:
        """Several operations on plain names test each name once, and then need next to no guards."""
        parts = list(walk(node))
        names = dict.fromkeys(part.id for part in parts if isinstance(part, ast.Name) and not self.is_number(part))
        is_pure = all(isinstance(part, _PURE) for part in parts)
        if self._in_formula or not (is_pure and names) or sum(isinstance(part, ast.BinOp) for part in parts) < 2:
            return self.arithmetic(node, checked)
        self._in_formula = True
        with self.facts.assuming(names):
            quick = self.arithmetic(copy.deepcopy(node), checked)
        slow = self.arithmetic(node, checked)
        self._in_formula = False
        return ast.IfExp(both(constant(True), *(_is_number(load(name), load(name)) for name in names)), quick, slow)

    def arithmetic(self, node: ast.BinOp, checked: bool, in_place: bool = False) -> ast.expr:
        op, kind = node.op, self.facts.kind(node)
        left_kind, right_kind = self.facts.kind(node.left), self.facts.kind(node.right)
        grows = isinstance(op, ast.Add | ast.Sub | ast.Mult | ast.BitOr)
        if isinstance(op, ast.BitOr) and kind is Kind.NUMBER:
            grows = False
        steps = isinstance(op, ast.Add | ast.Sub) and kind <= Kind.NUMBER
        if steps and any(map(_is_small_constant, (node.left, node.right))):
            grows = False  # adding a constant takes too many steps to matter
        # Operands need no check of their own if this result gets one, or cannot be larger than they are.
        absorbs = grows or not checked or isinstance(op, ast.Div | ast.Mod | ast.Pow | ast.LShift)
        operand = self.consumed if absorbs and not isinstance(op, ast.Mult) else self.lower
        left = operand(node.left)
        right = self.lower(node.right) if isinstance(op, ast.Mod) else operand(node.right)  # -1 % n is as large as n

        if isinstance(op, ast.Pow | ast.LShift):
            return call("power" if isinstance(op, ast.Pow) else "shift", left, right)
        if isinstance(op, ast.Mult) and kind is Kind.ANY:
            if left_kind > (Kind.NUMBER if in_place else Kind.UNREPEATABLE):
                left = self.guard(left, _is_number, "updated_factor" if in_place else "factor")
            if right_kind is Kind.ANY:
                right = self.guard(right, _is_number, "factor")
        elif isinstance(op, ast.Mod) and left_kind is Kind.ANY:
            left = self.guard(left, is_of("int"), "dividend")
        elif in_place and kind > Kind.NUMBER and left_kind > Kind.NUMBER:
            left = self.guard(left, _is_number, "updated")
        result = ast.BinOp(left, op, right)
        if not grows or kind is Kind.FLOAT or (not checked and kind < Kind.ANY):
            return result
        return self.guard(result, _small_number, "regrown" if in_place else "grown")

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        op, left, right = node.ops[0], node.left, node.comparators[0]
        if isinstance(op, ast.In | ast.NotIn):
            item = self.key(left)
            if _is_small_constant(right) or self.private(right) == "dict":
                return compare(item, op, self.lower(right))
            return compare(item, op, self.guard(self.lower(right), is_of("dict"), "searched"))
        if isinstance(op, ast.Is | ast.IsNot):
            return self._identity(left, op, right)
        operands = [left, *node.comparators]
        cheap = [self.is_number(operand) or _is_small_constant(operand) for operand in operands] + [True]
        # A comparison walks no more than its smaller side, so paying for the left one is enough.
        first, *rest = (
            self.consumed(operand) if cheap[index] or cheap[index + 1] else self.weighed(operand)
            for index, operand in enumerate(operands)
        )
        return ast.Compare(first, node.ops, rest)

    def _identity(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        sides = (left, right)
        if any(isinstance(side, ast.Constant) and isinstance(side.value, bool | None) for side in sides):
            return compare(self.lower(left), op, self.lower(right))
        slow = call("same" if isinstance(op, ast.Is) else "not_same", *map(self.lower, sides))
        if isinstance(left, ast.Name) and isinstance(right, ast.Name):
            return ast.IfExp(is_type(left, "BY_VALUE"), slow, compare(left, op, right))
        return slow

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        owner = self.lower(node.value)
        if isinstance(node.ctx, ast.Store):
            return ast.Attribute(call("assigned", owner), node.attr, node.ctx)
        if node.attr in HOST_NAMES or node.attr[0] == "_":
            return call("attribute", owner, constant(node.attr))
        return ast.Attribute(owner, node.attr, node.ctx)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        private, owner = self.private(node.value), self.lower(node.value)
        is_slice, inert = isinstance(node.slice, ast.Slice), self.runs_no_code(node.slice)
        kept = isinstance(node.ctx, ast.Store)
        index = self.lower(node.slice) if is_slice or private == "list" else self.key(node.slice, kept)
        if isinstance(node.ctx, ast.Load):
            read = ast.Subscript(owner, index, node.ctx)
            return call("grown", read) if is_slice else read
        if is_slice or (isinstance(node.ctx, ast.Del) and private != "dict"):
            owner = call("sliced", owner)
        elif not private and inert:
            owner = self.guard(owner, lambda first, _: untracked(first), "writer")
        elif not private and self.temp == "_vm_t":
            tests, (held, index) = self.hold([owner, index])
            owner = ast.IfExp(both(*tests, untracked(held)), held, call("writer", held))
        elif not private:
            owner = call("indexed", owner)
        return ast.Subscript(owner, index, node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        simple = not node.keywords and not any(isinstance(arg, ast.Starred) for arg in node.args)
        builtin, callee = self.facts.builtin(node), node.func
        if simple and builtin in ("min", "max") and len(node.args) > 1:
            lowered = [self.lower(arg) if self.is_number(arg) else self.weighed(arg) for arg in node.args]
            return call(builtin, *lowered)
        if simple and isinstance(callee, ast.Attribute) and (callee.attr, len(node.args)) in _QUICK_METHODS:
            return self._quick_method(callee, node.args)
        is_plain = simple and all(map(_is_small_constant, node.args))
        if is_plain and isinstance(callee, ast.Attribute) and callee.attr in NEVER_LONGER:
            return ast.Call(self.method(self.lower(callee.value), callee.attr, _short_text), node.args, [])
        self.generic_visit(node)
        if builtin in _CONSTRUCTORS:
            node.func = vm(f"make_{builtin}")
        return node

    def _quick_method(self, callee: ast.Attribute, args: list[ast.expr]) -> ast.expr:
        kind, changes = _QUICK_METHODS[callee.attr, len(args)]
        private, inert = self.private(callee.value) == kind, all(map(self.runs_no_code, args))
        owner, name = self.lower(callee.value), callee.attr
        args = [self.key(arg, changes) if kind == "dict" and not at else self.lower(arg) for at, arg in enumerate(args)]

        def test(first: ast.expr, later: ast.expr) -> ast.expr:
            return both(is_type(first, kind), untracked(later)) if changes else is_type(first, kind)

        if private:
            return ast.Call(callee, args, [])
        if inert or not changes:
            return ast.Call(self.method(owner, name, test), args, [])
        if self.temp != "_vm_t":
            return ast.Call(call("attribute", owner, constant(name)), args, [])
        name_held = self.fresh()
        held, (tests, args) = load(name_held), self.hold(args)
        quick, slow = ast.Attribute(held, name, ast.Load()), call("attribute", held, constant(name))
        # `None.append(f())` must fail before `f` runs.
        exists = ast.BoolOp(
            ast.Or(), [compare(ast.NamedExpr(store(name_held), owner), ast.IsNot(), constant(None)), slow]
        )
        return ast.IfExp(both(exists, *tests, test(held, held)), ast.Call(quick, args, []), ast.Call(slow, args, []))

    def visit_keyword(self, node: ast.keyword) -> ast.keyword:
        value = self.lower(node.value)
        return ast.keyword(node.arg, value if node.arg else call("spread_mapping", value))

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        value = self.lower(node.value)
        return ast.Starred(call("drain", value) if isinstance(node.ctx, ast.Load) else value, node.ctx)

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        values = [self.lower(value) for value in node.values]
        values = [value if key else call("spread_mapping", value) for key, value in zip(node.keys, values, strict=True)]
        return ast.Dict([key and self.key(key, kept=True) for key in node.keys], values)

    def visit_Set(self, node: ast.Set) -> ast.expr:
        return call("Set", ast.List([self.lower(item) for item in node.elts], ast.Load()))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        value = self.lower(node.value)
        if node.conversion == -1 and node.format_spec is None:
            shown = self.guard(value, _small_number, "interpolate")
        else:
            conversion = constant(None if node.conversion == -1 else chr(node.conversion))
            shown = call("interpolate", value, conversion, self.lower(node.format_spec or constant("")))
        return ast.FormattedValue(shown, -1, None)

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        return ast.YieldFrom(call("metered", self.lower(node.value)))

    def unstar(self, target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
        """`target = value` as assignments in turn, where each value that a `*name` would drain is paid for first."""
        if not isinstance(target, ast.Tuple | ast.List) or not has_star(target):
            return [(self.lower(target), value)]
        if any(isinstance(part, ast.Starred) for part in target.elts):
            value = call("drain", value)
        holders: list[ast.expr] = []
        later = []
        for part in target.elts:
            name, starred = self.fresh(), isinstance(part, ast.Starred)
            holders.append(ast.Starred(store(name), ast.Store()) if starred else store(name))
            later += self.unstar(part.value if isinstance(part, ast.Starred) else part, load(name))
        return [(ast.Tuple(holders, ast.Store()), value), *later]

    def _clauses(self, clauses: list[ast.comprehension], made: list[ast.expr]) -> list[ast.comprehension]:
        lowered = []
        for clause, after in zip(clauses, [*([later.iter] for later in clauses[1:]), made], strict=True):
            bulk = [ast.UnaryOp(ast.Not(), charge) for charge in surcharge([clause.target, *clause.ifs, *after])]
            with self.using(None):
                source = self.each(clause.iter)
                name = self.fresh()
                steps = self.unstar(clause.target, load(name))
            if len(steps) == 1:
                lowered.append(ast.comprehension(steps[0][0], source, [], 0))
            else:
                lowered.append(ast.comprehension(store(name), source, [], 0))
                lowered += [ast.comprehension(to, ast.List([value], ast.Load()), [], 0) for to, value in steps]
            lowered[-1].ifs = [*bulk, *map(self.lower, clause.ifs)]
        return lowered

    def _comprehension(self, node: Any) -> ast.expr:
        counters = self.facts.counters(node)
        # A temporary of its own: `:=` here makes it a cell of the whole function, which is slower.
        with self.using("_vm_c"):
            clauses = self._clauses(
                node.generators, [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            )
            if isinstance(node, ast.GeneratorExp) and isinstance(source := clauses[0].iter, ast.Call):
                source.func = vm("relay")  # these can be chained without end
            with self.facts.assuming(counters):
                if isinstance(node, ast.DictComp):
                    return ast.DictComp(self.key(node.key, kept=True), self.lower(node.value), clauses)
                if isinstance(node, ast.SetComp):
                    return call("Set", ast.ListComp(self.lower(node.elt), clauses))
                made: ast.expr = type(node)(self.lower(node.elt), clauses)
                return made

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    @contextmanager
    def within(self, function: ast.FunctionDef | ast.Lambda) -> Iterator[None]:
        """Lower a function's defaults where it stands, then its body under its own facts."""
        args = function.args
        args.defaults = [self.lower(default) for default in args.defaults]
        args.kw_defaults = [default and self.lower(default) for default in args.kw_defaults]
        outer, self.facts = self.facts, Facts(self.facts.rebound, function)
        yield
        self.facts = outer

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        with self.within(node):
            bulk = [ast.UnaryOp(ast.Not(), charge) for charge in surcharge([node.body])]
            node.body = both(call("next", vm("fuel")), *bulk, self.lower(node.body))
        return node
