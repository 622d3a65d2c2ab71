"""Guesses which arithmetic is on floats, so that its guards test for a float first. A wrong guess costs only time."""

import ast

from .inference import Facts, Function, Kind, is_sum_or_product, own_nodes


def _terms(formula: ast.AST) -> list[ast.AST]:
    """`formula`, and all that it adds, subtracts or multiplies."""
    terms = [formula]
    for term in terms:
        if is_sum_or_product(term):
            terms += (term.left, term.right)
    return terms


def mark_likely_floats(function: Function, facts: Facts) -> None:
    """Mark the terms of each formula that gives a float, and those of what is assigned to the names among them."""
    nodes = list(own_nodes(function))
    seen: set[ast.AST] = set()
    likely: list[ast.AST] = []
    for node in nodes:
        if isinstance(node, ast.BinOp) and node not in seen:
            terms = _terms(node)
            seen.update(terms)
            if facts.kind(node) is Kind.FLOAT:
                likely += terms
    if names := {term.id for term in likely if isinstance(term, ast.Name)}:
        values = [value for node in nodes for target, value in facts.assignments(node) if target.id in names]
        likely += [term for value in values for term in _terms(value)]
    for term in likely:
        vars(term)["is_likely_float"] = True  # on the node itself, since lowering copies some formulas


def is_likely_float(node: ast.AST) -> bool:
    return "is_likely_float" in vars(node)
