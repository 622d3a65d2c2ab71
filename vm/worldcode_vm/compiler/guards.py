"""How a guard is written, and the quick tests that it can make.

A guard has the form `t if <quick test of (t := operand)> else slow(t)`. It covers one operand and is
done with `t` at once, so evaluation order is Python's and one temporary serves for all.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..meter import CHARS
from ..runtime.strings import SHORT_TEXT
from .ast_builders import both, call, compare, constant, either, is_type, load, store, vm
from .inference import Facts, Kind

Test = Callable[[ast.expr, ast.expr], ast.expr]  # given the operand's first and later mentions

_SMALL = (1 << 30) - 1  # CPython compares ints of one digit without a call
_MODEST = 1 << 128  # well below the size from which an int is charged for
# The runtime functions that give a number back as it is, at no charge.
_LEAVE_NUMBERS = frozenset({"dividend", "factor", "hashed", "weigh"})


def is_of(name: str) -> Test:
    return lambda first, _: is_type(first, name)


def allows_native(attribute: str) -> Test:
    """Whether the operand's class is in the runtime's `READ_NATIVELY` for this attribute."""
    return lambda first, _: compare(ast.Attribute(first, "__class__", ast.Load()), ast.In(), vm(f"with_{attribute}"))


def int_or_float(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(is_type(first, "int"), is_type(later, "float"))


def float_or_int(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(is_type(first, "float"), is_type(later, "int"))


def float_or_small_int(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(is_type(first, "float"), both(is_type(later, "int"), small_magnitude(later, later)))


def small_number(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(both(is_type(first, "int"), small_magnitude(later, later)), is_type(later, "float"))


def small_magnitude(first: ast.expr, later: ast.expr) -> ast.expr:
    """`small_number`, for a value that is known to be a number."""
    return both(compare(first, ast.Lt(), constant(_SMALL)), compare(later, ast.Gt(), constant(-_SMALL)))


def modest_number(first: ast.expr, later: ast.expr) -> ast.expr:
    """`small_number`, for a product. Those of hashes and squares are often larger than one digit."""
    return either(both(is_type(first, "int"), modest_magnitude(later, later)), is_type(later, "float"))


def modest_magnitude(first: ast.expr, later: ast.expr) -> ast.expr:
    is_modest = both(compare(later, ast.Lt(), constant(_MODEST)), compare(later, ast.Gt(), constant(-_MODEST)))
    return either(small_magnitude(first, later), is_modest)


def short_text(first: ast.expr, later: ast.expr) -> ast.expr:
    return both(is_type(first, "str"), compare(call("len", later), ast.Lt(), constant(SHORT_TEXT)))


def shown_freely(first: ast.expr, later: ast.expr) -> ast.expr:
    """Whether a value in an f-string costs no fuel."""
    is_short = both(is_type(later, "str"), compare(call("len", later), ast.Lt(), constant(CHARS)))
    return either(small_number(first, later), is_short)


def short_ascii(first: ast.expr, later: ast.expr) -> ast.expr:
    return both(short_text(first, later), ast.Call(ast.Attribute(later, "isascii", ast.Load()), [], []))


def simple_key(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(is_type(first, "str"), is_type(later, "int"), is_type(later, "ATOMS"))


def simple_key_part(first: ast.expr, later: ast.expr) -> ast.expr:
    """`simple_key`, within a tuple, where ints are the most usual."""
    return either(is_type(first, "int"), is_type(later, "str"), is_type(later, "ATOMS"))


def weightless(first: ast.expr, later: ast.expr) -> ast.expr:
    return either(is_type(first, "int"), is_type(later, "float"), short_text(later, later), is_type(later, "ATOMS"))


def is_small_constant(node: ast.AST) -> bool:
    """Whether `node` is a literal so small that comparing or hashing it needs no charge."""
    if isinstance(node, ast.UnaryOp):
        return is_small_constant(node.operand)
    if isinstance(node, ast.Tuple | ast.List):
        return len(node.elts) <= 16 and all(map(is_small_constant, node.elts))
    return isinstance(node, ast.Constant) and not (isinstance(node.value, str) and len(node.value) > 256)


class Guarding(ast.NodeTransformer):
    """The base of the lowering pass: writes guards, and hands out temporary names."""

    def __init__(self, facts: Facts, reentrant: set[ast.AST]) -> None:
        self.facts, self.reentrant = facts, reentrant
        self.temp: str | None = "_vm_t"  # None where Python forbids `:=`
        self.numbered = 0
        self._number_guards: set[ast.expr] = set()  # the guards so far whose quick test passes only numbers

    @contextmanager
    def using(self, temp: str | None) -> Iterator[None]:
        """Within this, guards use the temporary `temp`, unless `:=` is forbidden here already."""
        before, self.temp = self.temp, self.temp and temp
        yield
        self.temp = before

    def fresh(self) -> str:
        """A temporary name that nothing else in the module uses."""
        self.numbered += 1
        return f"_vm_{self.numbered}"

    def choose(
        self, value: ast.expr, test: Test, quick: Callable[[ast.expr], ast.expr], slow: Callable[[ast.expr], ast.expr]
    ) -> ast.expr:
        """`quick(value) if test(value) else slow(value)`, with `value` evaluated once."""
        if isinstance(value, ast.Name):
            first: ast.expr = value
            later = value
        elif self.temp is None:
            return slow(value)
        else:
            first, later = ast.NamedExpr(store(self.temp), value), load(self.temp)
        return ast.IfExp(test(first, later), quick(later), slow(later))

    def guard(self, value: ast.expr, test: Test, slow: str) -> ast.expr:
        """`value` itself if it passes `test`, and else what the runtime function named `slow` makes of it."""
        if slow in _LEAVE_NUMBERS and isinstance(value, ast.Name) and value.id in self.facts.compared:
            return value
        if slow in _LEAVE_NUMBERS and isinstance(value, ast.IfExp) and value in self._number_guards:
            # What passes the inner guard is a number, so only the rest needs this one.
            value.orelse = call(slow, value.orelse)
            return value
        guarded = self.choose(value, test, lambda it: it, lambda it: call(slow, it))
        if test in (small_number, small_magnitude, modest_number, modest_magnitude, float_or_small_int):
            self._number_guards.add(guarded)
        return guarded

    def lower(self, node: ast.expr) -> ast.expr:
        lowered: ast.expr = self.visit(node)
        return lowered

    def is_number(self, node: ast.expr) -> bool:
        return self.facts.kind(node) <= Kind.NUMBER

    def hold(self, values: list[ast.expr]) -> tuple[list[ast.expr], list[ast.expr]]:
        """Always true tests that evaluate `values` in turn, and the names that then hold them.

        A write tests its target after these, since working out a key or an argument may put the target in state.
        """
        names = [self.fresh() for _ in values]
        pairs = zip(names, values, strict=True)
        tests = [compare(ast.NamedExpr(store(name), value), ast.Is(), load(name)) for name, value in pairs]
        return [*tests], [*map(load, names)]
