"""Lowers expressions: each operation whose cost or safety depends on its operands gets a guard."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import characters
from ..runtime.attributes import HOST_NAMES
from ..runtime.strings import NEVER_LONGER
from .arithmetic import Arithmetic
from .ast_builders import (
    both,
    call,
    compare,
    constant,
    either,
    is_type,
    load,
    parameter_names,
    plain_parameters,
    store,
    untracked,
    vm,
)
from .costs import surcharge
from .guards import (
    Test,
    allows_native,
    is_of,
    is_small_constant,
    short_ascii,
    short_text,
    shown_freely,
    simple_key,
    simple_key_part,
    weightless,
)
from .inference import Facts, Kind
from .likely_floats import mark_likely_floats
from .reentry import is_generator
from .tree_walk import walk

_CONSTRUCTORS = frozenset({"bool", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple"})
_NEVER_DICTS = frozenset({"enumerate", "list", "range", "reversed", "sorted", "zip"})  # what these return
_PATH = (ast.Attribute, ast.Subscript, ast.Name, ast.Constant, ast.Tuple, ast.BinOp, ast.operator, ast.expr_context)
# Methods that take constant time, by the number of arguments: (type, changes its object).
_QUICK_METHODS = {
    ("append", 1): ("list", True),
    ("pop", 0): ("list", True),
    ("get", 1): ("dict", False),
    ("get", 2): ("dict", False),
    ("setdefault", 2): ("dict", True),
}


def has_star(target: ast.AST) -> bool:
    """Whether an assignment's target has a `*name` at any depth."""
    return isinstance(target, ast.Tuple | ast.List) and any(
        isinstance(part, ast.Starred) or has_star(part) for part in target.elts
    )


def answer_names(name: str) -> tuple[str, str]:
    """The locals that hold the value of `name` that was last found untracked, and when that was."""
    return f"_vm_untracked_{name}", f"_vm_since_{name}"


def _paying(body: list[ast.expr]) -> list[ast.expr]:
    """Tests that are always true, and pay for running `body` once."""
    return [ast.UnaryOp(ast.Not(), charge) for charge in surcharge(body)]


class Expressions(Arithmetic):
    """The part of the lowering pass that handles every expression but arithmetic."""

    receiver = ""  # within a method, the name of its first parameter
    modules: frozenset[str] = frozenset()  # the names that `import` has bound so far
    loop_binds: set[str] | None = None  # within a loop, the names that the innermost one binds
    remembered: set[str] | None = None  # within a `def`, the names for which `untracked` keeps its answer

    def private(self, node: ast.expr) -> str:
        """Gives "list" or "dict" if `node` names one that never leaves this function, and so is never in the state."""
        return self.facts.private.get(node.id, "") if isinstance(node, ast.Name) else ""

    def untracked(self, value: ast.expr, written_as: ast.expr) -> ast.expr:
        """A test that `value` is neither in the state nor frozen. `written_as` is what the program calls it.

        To look it up takes longer than a write. So a loop keeps the answer, until any container gets a node.
        """
        name = written_as.id if isinstance(written_as, ast.Name) else ""
        if self.remembered is None or self.loop_binds is None or self.temp != "_vm_t":
            return untracked(value)
        if not name or name in self.loop_binds:
            return untracked(value)
        self.remembered.add(name)
        what, when = answer_names(name)
        is_kept = both(compare(value, ast.Is(), load(what)), compare(load(when), ast.Is(), vm("last_adoption")))
        keep = (
            compare(ast.NamedExpr(store(what), value), ast.Is(), value),
            ast.NamedExpr(store(when), vm("last_adoption")),
        )
        return either(is_kept, both(untracked(value), *keep))

    def key(self, node: ast.expr, kept: bool = False, test: Test = simple_key) -> ast.expr:
        """Lower a value that is hashed. One that is `kept` can be read back, so it must not grow unchecked."""
        if isinstance(node, ast.Tuple) and not has_star(node):
            return ast.Tuple([self.key(part, kept, simple_key_part) for part in node.elts], ast.Load())
        if isinstance(node, ast.Constant | ast.JoinedStr) or self.facts.kind(node) < Kind.ANY:
            return self.lower(node) if kept else self.consumed(node)
        return self.guard(self.lower(node), test, "hashed")

    def weighed(self, node: ast.expr) -> ast.expr:
        """Lower a value that is compared, so that its size is paid for."""
        return self.consumed(node) if self.is_number(node) else self.guard(self.lower(node), weightless, "weigh")

    def each(self, source: ast.expr) -> ast.Call:
        """Lower an iterable that a loop runs over, so that each step takes a unit of fuel."""
        lowered: ast.expr
        match source:
            case ast.Call(ast.Attribute(owner, "items" | "keys" | "values" as name), [], []):
                lowered = call("watched_view", self.lower(owner), constant(name))
            case _ if self.facts.builtin(source) in _NEVER_DICTS or isinstance(source, ast.List | ast.Tuple):
                lowered = self.lower(source)
            case _:
                lowered = self.guard(self.lower(source), is_of("list"), "watched")
        return call("each", lowered, vm("fuel"))

    def method(self, owner: ast.expr, name: str, test: Test, slow: str = "attribute") -> ast.expr:
        """`owner.name`: read natively if `owner` passes `test`, and else through the runtime function `slow`."""
        return self.choose(
            owner,
            test,
            lambda it: ast.Attribute(it, name, ast.Load()),
            lambda it: call(slow, it, constant(name)),
        )

    def runs_no_code(self, node: ast.expr) -> bool:
        """Whether evaluating `node` surely calls nothing of the program's."""
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                return all(map(self.runs_no_code, parts))
            case ast.UnaryOp(operand=operand):
                return (not self.facts.has_operators or self.is_number(operand)) and self.runs_no_code(operand)
            case ast.BinOp(left=left, right=right):
                return self.is_number(node) and self.runs_no_code(left) and self.runs_no_code(right)
        return isinstance(node, ast.Name | ast.Constant)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        # In a generator expression, the function may go on and bind a name again between two tests.
        narrows = isinstance(node.op, ast.And) and self.temp == "_vm_t"
        proofs = self.facts.numbers_if_true(node.values[:-1], node) if narrows else {}
        with self.facts.having_compared(self.facts.compared):
            for position, value in enumerate(node.values):
                node.values[position] = self.lower(value)
                self.facts.compared |= proofs.get(value, set())
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        op, left, right = node.ops[0], node.left, node.comparators[0]
        if isinstance(op, ast.In | ast.NotIn):
            item = self.key(left)
            if is_small_constant(right) or self.private(right) == "dict":
                return compare(item, op, self.lower(right))
            return compare(item, op, self.guard(self.lower(right), is_of("dict"), "searched"))
        if isinstance(op, ast.Is | ast.IsNot):
            return self._identity(left, op, right)
        operands = [left, *node.comparators]
        cheap = [self.is_number(operand) or is_small_constant(operand) for operand in operands] + [True]
        # A comparison walks no more than its smaller side, so paying for the left one is enough.
        first, *rest = (
            self.consumed(operand) if cheap[index] or cheap[index + 1] else self.weighed(operand)
            for index, operand in enumerate(operands)
        )
        return ast.Compare(first, node.ops, rest)

    def _identity(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        """Lower `is` or `is not`."""
        sides = (left, right)
        if any(isinstance(side, ast.Constant) and isinstance(side.value, bool | None) for side in sides):
            return compare(self.lower(left), op, self.lower(right))
        slow = call("same" if isinstance(op, ast.Is) else "not_same", *map(self.lower, sides))
        if isinstance(left, ast.Name) and isinstance(right, ast.Name):
            is_mutable = compare(ast.Attribute(left, "__hash__", ast.Load()), ast.Is(), constant(None))
            return ast.IfExp(is_mutable, compare(left, op, right), slow)
        return slow

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if node.attr == "__setattr__":  # the policy allows it only on `object`
            return vm("set_while_made")
        owner = self.lower(node.value)
        if node.attr == "__class__":
            return call("class_of", owner)
        if isinstance(node.ctx, ast.Store):
            return ast.Attribute(call("assigned", owner), node.attr, node.ctx)
        if node.attr[0] == "_":
            return call("attribute", owner, constant(node.attr))
        if node.attr in HOST_NAMES:
            return self.method(owner, node.attr, allows_native(node.attr))
        return ast.Attribute(owner, node.attr, node.ctx)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        private = self.private(node.value)
        owner = self.lower(node.value)
        is_slice = isinstance(node.slice, ast.Slice)
        inert = self.runs_no_code(node.slice)
        kept = isinstance(node.ctx, ast.Store)
        index = self.lower(node.slice) if is_slice or private == "list" else self.key(node.slice, kept)
        if isinstance(node.ctx, ast.Load):
            read = ast.Subscript(owner, index, node.ctx)
            return call("grown", read) if is_slice else read
        if is_slice or isinstance(node.ctx, ast.Del):
            owner = call("sliced", owner)
        elif not private and inert:
            owner = self.guard(owner, lambda first, _: self.untracked(first, node.value), "writer")
        elif not private and self.temp == "_vm_t":
            tests, (target, index) = self.hold([owner, index])
            owner = ast.IfExp(both(*tests, self.untracked(target, node.value)), target, call("writer", target))
        elif not private:
            owner = call("indexed", owner)
        return ast.Subscript(owner, index, node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        simple = not node.keywords and not any(isinstance(arg, ast.Starred) for arg in node.args)
        builtin = self.facts.builtin(node)
        callee = node.func
        if builtin == "super" and not (node.args or node.keywords) and self.receiver:
            return call("parent", load("__class__"), load(self.receiver))
        if simple and builtin in ("min", "max") and len(node.args) > 1:
            lowered = [self.lower(arg) if self.is_number(arg) else self.weighed(arg) for arg in node.args]
            return self.extreme(node, builtin, lowered)
        if simple and isinstance(callee, ast.Attribute) and (callee.attr, len(node.args)) in _QUICK_METHODS:
            return self._quick_method(callee, node.args)
        is_plain = simple and all(map(is_small_constant, node.args))
        if is_plain and isinstance(callee, ast.Attribute) and callee.attr in NEVER_LONGER:
            owner = self.lower(callee.value)
            if callee.attr in characters.METHODS:
                return ast.Call(self.method(owner, callee.attr, short_ascii, "unicode_method"), node.args, [])
            return ast.Call(self.method(owner, callee.attr, short_text), node.args, [])
        self.generic_visit(node)
        if builtin in _CONSTRUCTORS:
            node.func = vm(f"make_{builtin}")
        elif isinstance(node.func, ast.Attribute) and getattr(node.func.value, "id", "") in self.modules:
            node.func = both(constant(True), node.func)  # so CPython reads an attribute, and seeks no method first
        return node

    def extreme(self, node: ast.Call, name: str, args: list[ast.expr]) -> ast.expr:
        """`min` or `max` of `args`, which are lowered. For two, one comparison takes a third of the time of a call."""
        if len(args) > 2 or self.temp != "_vm_t":
            return call(name, *args)
        first, second = self.fresh(), self.fresh()
        held = compare(ast.NamedExpr(store(first), args[0]), ast.Is(), load(first))
        wins = compare(ast.NamedExpr(store(second), args[1]), ast.Lt() if name == "min" else ast.Gt(), load(first))
        return ast.IfExp(both(held, wins), load(second), load(first))

    def _quick_method(self, callee: ast.Attribute, args: list[ast.expr]) -> ast.expr:
        """Lower a call of a constant-time method, which runs natively if its object has the expected type."""
        kind, changes = _QUICK_METHODS[callee.attr, len(args)]
        private = self.private(callee.value) == kind
        inert = all(map(self.runs_no_code, args))
        owner = self.lower(callee.value)
        name = callee.attr
        args = [
            self.key(arg, changes) if kind == "dict" and not position else self.lower(arg)
            for position, arg in enumerate(args)
        ]

        def test(first: ast.expr, later: ast.expr) -> ast.expr:
            return both(is_type(first, kind), self.untracked(later, callee.value)) if changes else is_type(first, kind)

        if private:
            return ast.Call(callee, args, [])
        if inert:  # the call is written twice, since to call a method at once is quicker than to fetch it first
            return self.choose(
                owner,
                test,
                lambda it: ast.Call(ast.Attribute(it, name, ast.Load()), args, []),
                lambda it: ast.Call(call("attribute", it, constant(name)), args, []),
            )
        if not changes:
            return ast.Call(self.method(owner, name, test), args, [])
        if self.temp != "_vm_t":
            return ast.Call(call("attribute", owner, constant(name)), args, [])
        owner_name = self.fresh()
        owner_again = load(owner_name)
        (tests, args) = self.hold(args)
        quick, slow = ast.Attribute(owner_again, name, ast.Load()), call("attribute", owner_again, constant(name))
        # `None.append(f())` must fail before `f` runs.
        exists = ast.BoolOp(
            ast.Or(), [compare(ast.NamedExpr(store(owner_name), owner), ast.IsNot(), constant(None)), slow]
        )
        return ast.IfExp(
            both(exists, *tests, test(owner_again, owner_again)), ast.Call(quick, args, []), ast.Call(slow, args, [])
        )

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
        is_small = self._is_small_remainder(node.value)
        value = self.lower(node.value)
        if node.conversion == -1 and node.format_spec is None:
            shown = value if is_small else self.guard(value, shown_freely, "interpolate")
        else:
            conversion = constant(None if node.conversion == -1 else chr(node.conversion))
            shown = call("interpolate", value, conversion, self.lower(node.format_spec or constant("")))
        return ast.FormattedValue(shown, -1, None)

    def _is_small_remainder(self, node: ast.expr) -> bool:
        match node:
            case ast.BinOp(left, ast.Mod(), ast.Constant(int() as divisor)):
                return divisor < 1 << 64 and self.is_number(left)
        return False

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
            name = self.fresh()
            starred = isinstance(part, ast.Starred)
            holders.append(ast.Starred(store(name), ast.Store()) if starred else store(name))
            later += self.unstar(part.value if isinstance(part, ast.Starred) else part, load(name))
        return [(ast.Tuple(holders, ast.Store()), value), *later]

    def _clauses(
        self, clauses: list[ast.comprehension], elements: list[ast.expr], outermost: ast.expr
    ) -> list[ast.comprehension]:
        """Lower a comprehension's `for` clauses. The first runs over `outermost`, and the last computes `elements`."""
        lowered: list[ast.comprehension] = []
        for clause, after in zip(clauses, [*([later.iter] for later in clauses[1:]), elements], strict=True):
            bulk = _paying([clause.target, *clause.ifs, *after])
            with self.using(None):
                source = self.each(clause.iter) if lowered else outermost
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
        """Python forbids `:=` in an iterable. The outermost is evaluated first, so a path there can move in front."""
        source = node.generators[0].iter
        temp = self.temp if all(isinstance(part, _PATH) for part in walk(source)) else None
        with self.using(temp):
            outermost = self.each(source)
        if isinstance(node, ast.GeneratorExp):
            outermost.func = vm("relay")  # these can be chained without end
        if temp is None or isinstance(source, ast.Name):
            return self._comprehension_over(node, outermost)
        always = ast.NamedExpr(store(temp), outermost)  # an iterator is true
        return ast.IfExp(always, self._comprehension_over(node, load(temp)), constant(None))

    def _comprehension_over(self, node: Any, outermost: ast.expr) -> ast.expr:
        counters = self.facts.counters(node)
        elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        # A temporary of its own: `:=` here makes it a cell of the whole function, which is slower.
        # A generator may run after a compared name has been bound again.
        with self.using("_vm_c"), self.facts.having_compared(()):
            clauses = self._clauses(node.generators, elements, outermost)
            with self.facts.assuming(counters):
                if isinstance(node, ast.DictComp):
                    return ast.DictComp(self.key(node.key, kept=True), self.lower(node.value), clauses)
                if isinstance(node, ast.SetComp):
                    return call("Set", ast.ListComp(self.lower(node.elt), clauses))
                lowered: ast.expr = type(node)(self.lower(node.elt), clauses)
                return call("nested_items", lowered) if node in self.reentrant else lowered

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    @contextmanager
    def within(self, function: ast.FunctionDef | ast.Lambda) -> Iterator[None]:
        """Lower a function's defaults where it stands, then its body under its own facts."""
        args = function.args
        args.defaults = [self.lower(default) for default in args.defaults]
        args.kw_defaults = [default and self.lower(default) for default in args.kw_defaults]
        outer = self.facts, self.loop_binds, self.remembered
        self.facts = Facts(self.facts.rebound, self.facts.has_operators, function)
        self.loop_binds = self.remembered = None
        mark_likely_floats(function, self.facts)
        yield
        self.facts, self.loop_binds, self.remembered = outer

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        with self.within(node):
            bulk = _paying([node.body])
            node.body = both(call("next", vm("fuel")), *bulk, self.lower(node.body))
        if node in self.reentrant:
            names = parameter_names(node.args)
            inner = ast.Lambda(plain_parameters(names), node.body)
            node.body = call("nested_call", inner, *map(load, names))
            if is_generator(inner):
                node.body = call("nested_items", node.body)
        return node
