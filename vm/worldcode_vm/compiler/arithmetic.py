"""Lowers binary operators, so that no number, text or list grows without being paid for."""

import ast
import copy

from .ast_builders import both, call, constant, load
from .guards import (
    Guarding,
    Test,
    float_or_int,
    float_or_small_int,
    int_or_float,
    is_of,
    is_small_constant,
    modest_magnitude,
    modest_number,
    small_magnitude,
    small_number,
)
from .inference import Kind
from .likely_floats import is_likely_float
from .tree_walk import walk

_PURE = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant, ast.operator, ast.unaryop, ast.expr_context)


def _number_test(node: ast.expr) -> Test:
    """The test that an operand is an int or a float, with the likelier first."""
    return float_or_int if is_likely_float(node) else int_or_float


def _size_test(node: ast.BinOp, kind: Kind) -> Test:
    """The quickest test that the result of `node` is a number too small to be charged for."""
    if is_likely_float(node):  # CPython is slow to compare a float with an int
        return float_or_small_int
    if isinstance(node.op, ast.Mult):
        return modest_magnitude if kind is Kind.NUMBER else modest_number
    return small_magnitude if kind is Kind.NUMBER else small_number


class Arithmetic(Guarding):
    """The part of the lowering pass that handles binary operators."""

    _in_formula = False

    def consumed(self, node: ast.expr) -> ast.expr:
        """Lower a value that is used up at once, so that a number cannot grow through it."""
        return self._formula(node, checked=False) if isinstance(node, ast.BinOp) else self.lower(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._formula(node, checked=True)

    def _formula(self, node: ast.BinOp, checked: bool) -> ast.expr:
        """Lower an operation, with a quick version for when all its names hold numbers.

        Several operations on plain names test each name once, and then need next to no guards.
        """
        parts = walk(node)
        names = dict.fromkeys(part.id for part in parts if isinstance(part, ast.Name) and not self.is_number(part))
        is_pure = all(isinstance(part, _PURE) for part in parts)
        if self._in_formula or not (is_pure and names) or sum(isinstance(part, ast.BinOp) for part in parts) < 2:
            return self.arithmetic(node, checked)
        self._in_formula = True
        with self.facts.assuming(names):
            quick = self.arithmetic(copy.deepcopy(node), checked)
        slow = self.arithmetic(node, checked)
        self._in_formula = False
        if ast.dump(quick) == ast.dump(slow):
            return slow
        known = self.facts.compared & self.facts.computed
        tests = [_number_test(node)(load(name), load(name)) for name in names if name not in known]
        return ast.IfExp(both(constant(True), *tests), quick, slow) if tests else quick

    def arithmetic(self, node: ast.BinOp, checked: bool, in_place: bool = False) -> ast.expr:
        """Lower one operation. If `checked`, the size of its result is paid for. `in_place` is for `+=` and its kin."""
        op = node.op
        kind = self.facts.kind(node)
        left_kind, right_kind = self.facts.kind(node.left), self.facts.kind(node.right)
        grows = isinstance(op, ast.Add | ast.Sub | ast.Mult | ast.BitOr)
        if isinstance(op, ast.BitOr) and kind is Kind.NUMBER:
            grows = False
        steps = isinstance(op, ast.Add | ast.Sub) and kind <= Kind.NUMBER
        if steps and any(map(is_small_constant, (node.left, node.right))):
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
                left = self.guard(left, _number_test(node), "updated_factor" if in_place else "factor")
            if right_kind is Kind.ANY:
                right = self.guard(right, _number_test(node), "factor")
        elif isinstance(op, ast.Mod) and left_kind is Kind.ANY:
            left = self.guard(left, is_of("int"), "dividend")
        elif in_place and kind > Kind.NUMBER and left_kind > Kind.NUMBER:
            left = self.guard(left, int_or_float, "updated")
        if isinstance(op, ast.BitOr) and kind > Kind.NUMBER and not in_place:
            left, right = (self.guard(side, is_of("int"), "ordered") for side in (left, right))
        result = ast.BinOp(left, op, right)
        if not grows or kind is Kind.FLOAT or (not checked and kind < Kind.ANY):
            return result
        return self.guard(result, _size_test(node, kind), "regrown" if in_place else "grown")
