"""Rewrites a total or a ranking in the narrowed @agents so that it asks `tallies` first.

`sum(p.cash for p in world.people.values())` becomes `(TALLY(..., world.people, term_of, ...) or [sum(...)])[0]`. That
is done only where the collection is a field of the world, and each term is computed from its own item alone.

A total that a loop builds up, as with `total += p.cash`, comes from `RUNNING(...)`, which lists its value at the start
of any round or after the last. So no round depends on an earlier one, and a loop that does nothing else is skipped.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from worldcode_vm.compiler.tree_walk import walk

from .spelling import NAMES, PAIRS, Spelling
from .tallies import FUNCTIONS, RANKINGS
from .variables import enclosing_loops, free_variables, variable_names

TALLY, RUNNING, _ITEM = "narrowed_tally", "narrowed_running", "narrowed_item"
_DEFERRED = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)  # these may read a variable later than where they stand
_NO_NUMBERS = (ast.List, ast.ListComp, ast.Tuple, ast.JoinedStr)


class _Terms(NamedTuple):
    """What a function is given: one term, or none, for each item of a collection."""

    how: str
    source: str
    listed: str  # an expression of `_ITEM`, which lists its term
    is_bare: bool  # each term is the item itself


def function_name(node: ast.AST) -> str:
    """The name of the function that `node` calls, if a tally could stand in for it. Else empty."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(), attr=name)) if name in FUNCTIONS:
            return name
    return ""


def narrow_ranking(node: ast.expr, members: Spelling | None) -> bool:
    """If `node` is a slice of a tallied ranking, have it give only the items that concern the name."""
    match node:
        case ast.Subscript(ast.Subscript(ast.BoolOp(values=[ast.Call(ast.Name(id=name), args), _])), ast.Slice()):
            if name == TALLY:
                how, gives_items = ast.literal_eval(args[3]), ast.literal_eval(args[7])
                gives_names = (how, members) in (("members", NAMES), ("keys", NAMES), ("items", PAIRS))
                args[8] = ast.Constant(gives_items and gives_names)
                return True
    return False


class TallyRewriter(ast.NodeTransformer):
    """Rewrites one function in place.

    `world` is its parameter that holds the World, `sites` numbers the tallies, and `own_names` are those to which the
    module gives a meaning of its own.
    """

    def __init__(self, function: ast.FunctionDef, world: str, sites: Iterator[int], own_names: set[str]) -> None:
        self._function, self._world, self._sites = function, world, sites
        self._bindings = Counter(_bound([function.args, *function.body]))
        self._own_names = own_names | self._bindings.keys()

    def _standard_name(self, node: ast.AST) -> str:
        """`function_name`, unless the world has taken that name for something else."""
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id=name))):
                return "" if name in self._own_names else function_name(node)
        return ""

    def rewrite(self) -> None:
        if self._bindings[self._world] == 1:
            for statement in list(self._function.body):
                self._inline(statement)
            for statement in list(self._function.body):
                self._skip_if_only_totals(statement)
            self._function.body = [self.visit(statement) for statement in self._function.body]

    def running_totals(self, loop: ast.stmt) -> dict[str, str]:
        """For each total that `loop` builds up item by item, the first arguments of the RUNNING that gives it."""
        if not isinstance(loop, ast.For) or self._bindings[self._world] != 1 or loop not in self._function.body:
            return {}
        items, bound = self._terms(loop.iter), Counter(_bound(loop.body))
        if items is None or not items.is_bare or loop.orelse or variable_names([loop.target], True) & bound.keys():
            return {}
        if any(isinstance(part, ast.Break | ast.Return) for part in walk(loop)):
            return {}
        so_far = self._function.body[: self._function.body.index(loop) + 1]
        captured = variable_names(part for line in so_far for part in walk(line) if isinstance(part, _DEFERRED))
        totals = {}
        for name, term, conditions in _additions(loop.body, []):
            parts = [term, *conditions]
            if bound[name] == 1 and name not in captured and self._reads_only_item(parts, loop.target, items):
                one_round = ast.comprehension(loop.target, _parsed(f"[{_ITEM}]"), conditions, 0)
                term_of = f"lambda {_ITEM}: {ast.unparse(ast.ListComp(term, [one_round]))}"
                how = self._with_lookups(items, parts).how
                totals[name] = f"{next(self._sites)}, {how!r}, {items.source}, {term_of}, {name}"
        return totals

    def _skip_if_only_totals(self, loop: ast.stmt) -> None:
        """Have a loop that only builds up totals run only if RUNNING cannot give them all."""
        totals, body = self.running_totals(loop), self._function.body
        if not totals or not isinstance(loop, ast.For) or (items := self._terms(loop.iter)) is None:
            return
        for part in walk(loop):
            is_total = isinstance(part, ast.AugAssign) and getattr(part.target, "id", "") in totals
            if isinstance(part, ast.stmt) and not (part is loop or is_total or isinstance(part, ast.If | ast.Continue)):
                return
            if isinstance(part, ast.If) and not self._reads_only_item([part.test], loop.target, items):
                return
        if not variable_names([loop.target], stored=True) & free_variables(body, skipping=loop):
            listed = " + ".join(f"{RUNNING}({arguments}, [])" for arguments in totals.values())
            asking, taking = ast.parse(f"narrowed_totals = {listed}\n[{', '.join(totals)}] = narrowed_totals").body
            has_all = _parsed(f"narrowed_totals[{len(totals) - 1}:]")
            body[body.index(loop) : body.index(loop) + 1] = asking, ast.If(has_all, [taking], [loop])

    def _inline(self, statement: ast.stmt) -> None:
        """Put the value of `ranked = sorted(...)` or `cash = [...]` where it is used, if that is only in tallies."""
        match statement:
            case ast.Assign([ast.Name(id=name)], value) | ast.AnnAssign(ast.Name(id=name), _, ast.expr() as value):
                is_ranking = self._standard_name(value) == "sorted" and self._arguments(value) is not None
                is_list = isinstance(value, ast.ListComp) and self._terms(value) is not None
            case _:
                return
        if self._bindings[name] != 1 or not (is_ranking or is_list):
            return
        parents = {child: parent for parent in walk(self._function) for child in ast.iter_child_nodes(parent)}
        uses = [node for node in parents if getattr(node, "id", "") == name and parents[node] is not statement]
        takers = FUNCTIONS if is_list else ["len"]
        for use in uses:
            match parent := parents[use]:
                case ast.Subscript(value=holder, ctx=ast.Load()) if is_ranking and holder is use:
                    pass
                case ast.Call(args=[_], keywords=[]) if self._standard_name(parent) in takers:
                    pass
                case _:
                    return
            if any(enclosing_loops(use, parents, self._function)):
                return
        for use in uses:
            if isinstance(parent := parents[use], ast.Subscript):
                parent.value = copy.deepcopy(value)
            elif isinstance(parent, ast.Call):
                parent.args = [copy.deepcopy(value)]
        if uses:
            self._function.body.remove(statement)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = self._if_ranking(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = self._standard_name(node)
        if name == "len" and len(node.args) == 1:
            node.args = [self._if_ranking(node.args[0])]
        if name in ("", "sorted") or not (asking := self._asking(node)):
            return node
        if name not in RANKINGS:
            return _parsed(f"({asking} or [{ast.unparse(node)}])[0]")
        return _parsed(f"({asking} or [])[0][:({ast.unparse(node.args[0])})] if {asking} else {ast.unparse(node)}")

    def _if_ranking(self, node: ast.expr) -> ast.expr:
        asking = self._asking(node) if isinstance(node, ast.Call) and self._standard_name(node) == "sorted" else None
        return _parsed(f"({asking} or [{ast.unparse(node)}])[0]") if asking else node

    def _asking(self, call: ast.Call) -> str | None:
        """The call of TALLY that stands for `call`. None if there can be none."""
        if (arguments := self._arguments(call)) is None:
            return None
        terms, is_reversed = arguments
        function = f"{function_name(call)!r}, {ast.unparse(call.func)}"
        collection = f"{terms.how!r}, {terms.source}, lambda {_ITEM}: {terms.listed}"
        return f"{TALLY}({next(self._sites)}, {function}, {collection}, {is_reversed}, {terms.is_bare}, None)"

    def _arguments(self, call: ast.expr) -> tuple[_Terms, bool] | None:
        """The terms by which a call sums or sorts, and whether it sorts in reverse."""
        assert isinstance(call, ast.Call)
        name, options = function_name(call), {keyword.arg: keyword.value for keyword in call.keywords}
        allowed = {"key", "reverse"} if name == "sorted" else {"key"} if name in RANKINGS else set()
        if len(call.args) != (2 if name in ("nlargest", "nsmallest") else 1) or not options.keys() <= allowed:
            return None
        reverse, terms = options.get("reverse", ast.Constant(name == "nlargest")), self._terms(call.args[-1])
        if terms is None or not isinstance(reverse, ast.Constant) or isinstance(call.args[0], ast.Starred):
            return None
        if name == "len" and not isinstance(call.args[0], ast.ListComp):
            return None
        if "key" in options:
            if not terms.is_bare or not self._is_key(options["key"], terms):
                return None
            terms = self._with_lookups(terms, [options["key"]])
            terms = terms._replace(listed=f"[({ast.unparse(options['key'])})({_ITEM})]")
        return terms, bool(reverse.value)

    def _terms(self, node: ast.expr) -> _Terms | None:
        match node:
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                items = self._terms(loop.iter)
                if items is None or not items.is_bare:
                    return None
                if not self._reads_only_item([element, *loop.ifs], loop.target, items):
                    return None
                items = self._with_lookups(items, [element, *loop.ifs])
                one_round = ast.comprehension(loop.target, _parsed(f"[{_ITEM}]"), loop.ifs, 0)
                return items._replace(listed=ast.unparse(ast.ListComp(element, [one_round])), is_bare=False)
            case ast.Call(ast.Attribute(source, "keys" | "values" | "items" as how), [], []) if self._is_field(source):
                return _Terms(how, ast.unparse(source), f"[{_ITEM}]", True)
        return _Terms("members", ast.unparse(node), f"[{_ITEM}]", True) if self._is_field(node) else None

    def _with_lookups(self, items: _Terms, parts: list[ast.expr]) -> _Terms:
        """`items`, marked as a dict's keys if `parts` look one up. In a list, that would find another item."""
        is_looked_up = items.how == "members" and self._world in variable_names(parts)
        return items._replace(how="keys") if is_looked_up else items

    def _is_field(self, node: ast.expr) -> bool:
        match node:
            case ast.Attribute(value=ast.Name(id=name)):
                return name == self._world
            case ast.Attribute(value=holder):
                return self._is_field(holder)
        return False

    def _is_key(self, key: ast.expr, items: _Terms) -> bool:
        """Whether a sort's key function reads nothing but its item."""
        match key:
            case ast.Lambda(ast.arguments([], [parameter], None, [], [], None, []), body):
                return self._reads_only_item([body], ast.Name(parameter.arg, ast.Store()), items)
            case ast.Attribute(value=source, attr="get") if ast.unparse(source) == items.source:
                return items.how in ("members", "keys")
        return not free_variables([key]) & self._bindings.keys()

    def _reads_only_item(self, parts: list[ast.expr], target: ast.expr, items: _Terms) -> bool:
        """Whether `parts` read no variable but those of `target`. They may look up its key: `world.cash[name]`."""
        own = variable_names([target], stored=True)
        if own & set(_bound(parts)) or any(isinstance(part, ast.NamedExpr) for node in parts for part in walk(node)):
            return False
        key = target.elts[0] if items.how == "items" and isinstance(target, ast.Tuple) and target.elts else target
        is_key = isinstance(key, ast.Name) and items.how != "values" and (items.how == "items") == (key is not target)
        lookup = f"{items.source}[{ast.unparse(key)}]" if is_key else ""
        nodes = [part for node in parts for part in walk(node)]
        lookups = sum(isinstance(part, ast.Subscript) and ast.unparse(part) == lookup for part in nodes)
        uses_of_world = sum(isinstance(part, ast.Name) and part.id == self._world for part in nodes)
        return uses_of_world == lookups and not (free_variables(parts) - own - {self._world}) & self._bindings.keys()


def free_rounds(loop: ast.For, totals: dict[str, str]) -> None:
    """Have each round of `loop` begin with its own copy of the `totals` that `running_totals` gave.

    If RUNNING cannot give one, the narrowed code fails, and so the whole of @agents runs.
    """
    for part in (part for line in loop.body for part in walk(line)):
        if isinstance(part, ast.Name) and part.id in totals:
            part.id = f"narrowed_total_{part.id}"
    item = ast.unparse(loop.target)
    starts = [f"narrowed_total_{name} = {RUNNING}({arguments}, [{item}])[0]" for name, arguments in totals.items()]
    loop.body[:0] = ast.parse("\n".join(starts)).body
    ends = [f"{name} = {RUNNING}({arguments}, [])[0]" for name, arguments in totals.items()]
    loop.orelse = ast.parse("\n".join(ends)).body


def _additions(
    statements: list[ast.stmt], conditions: list[ast.expr]
) -> Iterator[tuple[str, ast.expr, list[ast.expr]]]:
    """Each `+=` or `-=` in a loop's body: its variable, what it adds, and the conditions on which it is reached."""
    for statement in statements:
        match statement:
            case ast.AugAssign(ast.Name(id=name), ast.Add() | ast.Sub() as sign, term):
                if not isinstance(term, _NO_NUMBERS):
                    yield name, term if isinstance(sign, ast.Add) else ast.UnaryOp(ast.USub(), term), conditions
            case ast.If(test, [ast.Continue()], []):
                conditions = [*conditions, ast.UnaryOp(ast.Not(), test)]
                continue
            case ast.If(test, body, other):
                yield from _additions(body, [*conditions, test])
                yield from _additions(other, [*conditions, ast.UnaryOp(ast.Not(), test)])
        if any(isinstance(part, ast.Continue) for part in walk(statement)):
            return


def _parsed(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def _bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The variables and parameters that `nodes` bind, each as often as it is bound."""
    for part in (part for node in nodes for part in walk(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            yield part.id
        elif not isinstance(part, ast.keyword):
            labels = (getattr(part, label, None) for label in ("arg", "name", "asname", "rest"))
            yield from (label for label in labels if isinstance(label, str))
