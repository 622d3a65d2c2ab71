"""Rewrites @agents so that its loops visit only the items that concern one name.

Each rewrite can only drop names from the result, so a name that remains is surely an agent's. Conditions and helpers
stay as they are. The rewritten code calls these functions that `membership` supplies:

- `PICK(how, spelling, collection, ...)` stands for a loop's source, and gives the items that concern the name.
  It also stands for the difference or intersection of two sets, of which the first has been narrowed.
- `FIXED(variable, ...)` checks that what a loop's body shares with other rounds cannot be changed by them.
- `TALLY(...)` and `RUNNING(...)` give a total or a ranking that is kept up to date, as `tally_rewriter` explains.
"""

import ast
import copy
from collections.abc import Iterator
from itertools import count

from worldcode_vm.compiler.tree_walk import walk

from .spelling import NAMES, Spelling, of_source
from .tally_rewriter import RUNNING, TALLY, TallyRewriter, free_rounds, function_name, narrow_ranking
from .variables import enclosing_loops, free_variables, variable_names

ENTRY, PICK, FIXED = "narrowed_entry", "narrowed_pick", "narrowed_fixed"
_SAME_MEMBERS = ("list", "sorted", "set", "frozenset", "tuple", "reversed")
_EMPTY = ("list()", "set()")
_MOST_HELPERS = 8

Members = Spelling | None  # how a collection's members give the agents' names, if that is known


def narrowed_source(tree: ast.Module, root: str) -> str | None:
    """Source that defines `ENTRY(world, PICK, FIXED, TALLY, RUNNING)`. None if `root` is not a plain function."""
    module = _Module(tree)
    if root not in module.functions or len(module.functions[root].decorator_list) != 1:
        return None
    first = module.narrowed(module.functions[root], NAMES)
    entry = ast.parse(f"def {ENTRY}(world, {PICK}, {FIXED}, {TALLY}, {RUNNING}): return {first}(world)").body[0]
    assert isinstance(entry, ast.FunctionDef)
    entry.body[:0] = module.copies
    return ast.unparse(ast.fix_missing_locations(entry))


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def _pick(how: str, members: Members, *sources: ast.expr) -> ast.Call:
    spelling = ast.Tuple([ast.Constant(part) for part in members], ast.Load()) if members else ast.Constant(None)
    return _call(PICK, ast.Constant(how), spelling, *sources)


def _reads_earlier_round(statements: list[ast.stmt], unset: set[str]) -> bool:
    """Whether a loop's body may read one of the `unset` variables before it has assigned it."""
    for statement in statements:
        match statement:
            case ast.If(test=test, body=body, orelse=other):
                if (
                    free_variables([test]) & unset
                    or _reads_earlier_round(body, unset)
                    or _reads_earlier_round(other, unset)
                ):
                    return True
                unset = unset - (_assigned(body) & _assigned(other))
            case ast.For(target=target, iter=source, body=body, orelse=[]):
                if free_variables([source]) & unset or _reads_earlier_round(
                    body, unset - variable_names([target], stored=True)
                ):
                    return True
            case _:
                if free_variables([statement]) & unset:
                    return True
                unset = unset - _assigned([statement])
    return False


def _targets(node: ast.Assign | ast.AnnAssign) -> list[ast.expr]:
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def _assigned(statements: list[ast.stmt]) -> set[str]:
    """The variables that `statements` assign outside any branch or loop."""
    assignments = [node for node in statements if isinstance(node, ast.Assign | ast.AnnAssign) and node.value]
    return variable_names([target for node in assignments for target in _targets(node)], stored=True)


def _is_standard_import(statement: ast.stmt) -> bool:
    """Whether `statement` imports from the modules that have totals and rankings, under their own names."""
    match statement:
        case ast.Import(names=aliases) | ast.ImportFrom(module="statistics" | "heapq", names=aliases):
            return not any(alias.asname for alias in aliases)
    return False


class _Module:
    """The world's functions and World's methods, and the narrowed copies made of them so far."""

    def __init__(self, tree: ast.Module) -> None:
        definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        others = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
        rebound = variable_names(others, stored=True)
        self.functions = {node.name: node for node in definitions if node.name not in rebound}
        self.names = rebound | self.functions.keys()
        worlds = [node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == "World"]
        self.methods = {node.name: node for world in worlds for node in world.body if isinstance(node, ast.FunctionDef)}
        self.copies: list[ast.FunctionDef] = []
        self._sites = count()
        own = [node for node in others if not _is_standard_import(node)]
        self._own_names = variable_names(own, stored=True) | {getattr(node, "name", "") for node in tree.body}

    def narrowed(
        self, original: ast.FunctionDef, members: Members, world: str | None = None, is_whole: bool = False
    ) -> str:
        """Add a narrowed copy of a function, and give its name. `world` is the parameter that holds the World.

        A copy that `is_whole` gives all that the original does, and differs only in using tallies.
        """
        function = copy.deepcopy(original)
        parameters = function.args.posonlyargs + function.args.args
        if not self.copies:
            world = parameters[0].arg
        function.name, function.decorator_list, function.returns = f"narrowed_{len(self.copies)}", [], None
        self.copies.append(function)
        tallier = None if world is None else TallyRewriter(function, world, self._sites, self._own_names)
        if tallier:
            tallier.rewrite()
        if not is_whole:
            _Function(self, function, world, tallier).narrow_results(members)
        _Function(self, function, world).tally_in_helpers()
        return function.name


class _Function:
    """Narrows one copied function in place. `world` is its parameter that holds the World, if any does."""

    def __init__(
        self, module: _Module, node: ast.FunctionDef, world: str | None, tallier: TallyRewriter | None = None
    ) -> None:
        self.module = module
        self.tallier = tallier
        self.node = node
        self.parents = {child: parent for parent in walk(node) for child in ast.iter_child_nodes(parent)}
        self.variables = [part for part in walk(node) if isinstance(part, ast.Name)]
        self.parameters = {part.arg for part in walk(node.args) if isinstance(part, ast.arg)}
        self.locals = self.parameters | variable_names(node.body, stored=True)
        inner = {part.arg for line in node.body for part in walk(line) if isinstance(part, ast.arg)}
        self.world = None if world in variable_names(node.body, stored=True) | inner else world
        self.inner_parameters = inner

    def narrow_results(self, members: Members) -> None:
        """Narrow what each `return` outside a loop gives, unless the function's flow is too hard to follow."""
        parts = list(walk(self.node))
        if not any(isinstance(part, ast.Yield | ast.YieldFrom | ast.Nonlocal | ast.Try) for part in parts):
            for part in parts:
                if isinstance(part, ast.Return) and part.value and not any(self._enclosing_loops(part)):
                    part.value = self._narrow(part.value, members)

    def tally_in_helpers(self) -> None:
        """Have each call such as `average(world)` go to a copy that uses tallies."""
        for part in [part for part in self.parents if isinstance(part, ast.Call)]:
            has_room = len(self.module.copies) < _MOST_HELPERS
            if has_room and (call := self._narrow_helper(part, None, is_whole=True)):
                part.func, part.args = call.func, call.args

    def _enclosing_loops(self, node: ast.AST) -> Iterator[ast.AST]:
        return enclosing_loops(node, self.parents, self.node)

    def _is_builtin(self, name: str) -> bool:
        return name not in self.locals and name not in self.module.names

    def _narrow(self, node: ast.expr, members: Members) -> ast.expr:
        """An expression that gives only those members of `node` that may concern the name."""
        match node:
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self._narrow_comprehension(node, members)
                return node
            case ast.BinOp(op=ast.Add() | ast.BitOr(), left=left, right=right):
                return ast.List([ast.Starred(self._narrow(side, members)) for side in (left, right)], ast.Load())
            case ast.BinOp(op=ast.Sub() | ast.BitAnd() as op, left=left, right=right):
                how = "difference" if isinstance(op, ast.Sub) else "intersection"
                return _pick(how, None, self._holder_of_members(right), self._narrow(left, members))
            case ast.Call(ast.Attribute(left, "difference" | "intersection" as how), [right], []):
                return _pick(how, None, self._holder_of_members(right), self._narrow(left, members))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                for item in items:
                    if isinstance(item, ast.Starred):
                        item.value = self._narrow(item.value, members)
                return node
            case ast.IfExp(test=test, body=body, orelse=other):
                return ast.IfExp(test, self._narrow(body, members), self._narrow(other, members))
            case ast.Subscript() if narrow_ranking(node, members):
                return node
            case ast.Name() if self._narrow_variable(node, members):
                return node
            case ast.Call(func=ast.Attribute(value=holder, attr="items" | "keys" | "values" as how), args=[]):
                return _pick(how, members, holder)
            case ast.Call(func=ast.Name(id=name)) if self._is_builtin(name):
                if narrowed := self._narrow_builtin(name, node, members):
                    return narrowed
            case ast.Call() | ast.Attribute() if len(self.module.copies) < _MOST_HELPERS:
                if narrowed := self._narrow_helper(node, members):
                    return narrowed
        return _pick("members", members, node)

    def _holder_of_members(self, node: ast.expr) -> ast.expr:
        """For `set(x)` or `x.keys()`, the `x` in which a member can be looked up with no copy. Else `node`."""
        match node:
            case ast.Call(ast.Name("set" | "frozenset" as name), [source], []) if self._is_builtin(name):
                return self._holder_of_members(source)
            case ast.Call(ast.Attribute(source, "keys"), [], []):
                return source
        return node

    def _narrow_builtin(self, name: str, node: ast.Call, members: Members) -> ast.expr | None:
        """Narrow a call such as `sorted(...)` or `zip(...)`. None if this built-in is not understood."""
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            return None
        match name, node.args:
            case _, [source] if name in _SAME_MEMBERS:
                return _call("list", self._narrow(source, members))
            case "filter" | "map", [function, source]:
                keeps_names = name == "filter" or (members == NAMES and getattr(function, "id", "") == "str")
                narrowed = self._narrow(source, members if keeps_names else None)
                return _call(name, function, self._with_fixed_check(free_variables([function]), narrowed))
            case ("enumerate", [_]) | ("zip", [_, *_]) if not node.keywords:
                return _pick(name, members, *node.args)
        return None

    def _narrow_helper(
        self, node: ast.Call | ast.Attribute, members: Members, is_whole: bool = False
    ) -> ast.Call | None:
        """Narrow a call of a top-level function, or of a method or property of World. None if it is neither."""
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        arguments, keywords = call.args, call.keywords
        match call.func:
            case ast.Name(id=name) if name not in self.locals | self.inner_parameters:
                helper = self.module.functions.get(name)
            case ast.Attribute(value=ast.Name(id=holder) as world, attr=name) if holder == self.world:
                helper, arguments = self.module.methods.get(name), [world, *arguments]
            case _:
                return None
        expected = [] if isinstance(node, ast.Call) else ["property"]
        if helper is None or [getattr(decorator, "id", "") for decorator in helper.decorator_list] != expected:
            return None
        if not all(isinstance(value, ast.Constant | None) for value in helper.args.defaults + helper.args.kw_defaults):
            return None
        takes_world = arguments and helper.args.args and getattr(arguments[0], "id", "") == self.world
        parameter = (helper.args.posonlyargs + helper.args.args)[0].arg if takes_world else None
        has_totals = any(function_name(part) or isinstance(part, ast.AugAssign) for part in walk(helper))
        if is_whole and not (parameter and has_totals):
            return None
        name = self.module.narrowed(helper, members, parameter, is_whole)
        return ast.Call(ast.Name(name, ast.Load()), arguments, keywords)

    def _with_fixed_check(self, shared: set[str], source: ast.expr) -> ast.expr:
        """`source`, after a call of FIXED on the local variables among `shared`."""
        variables = [ast.Name(name, ast.Load()) for name in sorted(shared & self.locals) if name != self.world]
        return ast.BoolOp(ast.Or(), [_call(FIXED, *variables), source]) if variables else source

    def _narrow_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, members: Members
    ) -> None:
        """Narrow the source of the loop whose variable gives the element, or else of the first loop."""
        if any(isinstance(part, ast.NamedExpr) for part in walk(node)):
            return
        element = node.key if isinstance(node, ast.DictComp) else node.elt
        loops = node.generators
        naming = [loop for loop in loops if variable_names([loop.target], stored=True) & variable_names([element])]
        chosen = naming[-1] if naming else loops[0]
        # The first source is computed once, outside the rounds.
        rounds = [part for part in ast.iter_child_nodes(node) if part is not loops[0]] + loops[0].ifs
        shared = free_variables(rounds) - variable_names([loop.target for loop in loops], stored=True)
        chosen.iter = self._narrow(chosen.iter, of_source(element, chosen.target, members))
        loops[0].iter = self._with_fixed_check(shared, loops[0].iter)

    def _narrow_variable(self, use: ast.Name, members: Members) -> bool:
        """Narrow what goes into a local variable, if `use` is all that it is for."""
        if use.id not in self.locals or use.id in self.parameters or any(self._enclosing_loops(use)):
            return False
        assignments: list[ast.Assign | ast.AnnAssign] = []
        added: list[ast.expr] = []
        for other in (other for other in self.variables if other.id == use.id and other is not use):
            parent = self.parents[other]
            if isinstance(parent, ast.Assign | ast.AnnAssign) and _targets(parent) == [other]:
                assignments.append(parent)
            else:
                match self.parents[parent] if isinstance(parent, ast.Attribute) else None:
                    case ast.Call(func=ast.Attribute(attr="append" | "add") as method, args=[item]) if method is parent:
                        added.append(item)
                    case ast.Call(func=ast.Attribute(attr="sort") as method) if method is parent:
                        pass
                    case _:
                        return False
        if len(assignments) != 1 or assignments[0].value is None or any(self._enclosing_loops(assignments[0])):
            return False
        if not added:
            assignments[0].value = _call("list", self._narrow(assignments[0].value, members))
        elif not isinstance(assignments[0].value, ast.List) and ast.unparse(assignments[0].value) not in _EMPTY:
            return False  # it could be another variable's list
        self._narrow_loops(use.id, added, members)
        return True

    def _narrow_loops(self, variable: str, added: list[ast.expr], members: Members) -> None:
        """Narrow the loops that append `added` to `variable`, where no round can depend on another."""
        chosen: dict[ast.For, None] = {}
        for item in added:
            loops = [loop for loop in self._enclosing_loops(item) if isinstance(loop, ast.For)]
            naming = [loop for loop in loops if variable_names([loop.target], stored=True) & variable_names([item])]
            chosen |= dict.fromkeys(naming[:1] or loops[-1:])
        for loop in chosen:
            targets = variable_names([loop.target], stored=True)
            totals = self.tallier.running_totals(loop) if self.tallier else {}
            assigned = variable_names(loop.body, stored=True) - totals.keys()
            if loop.orelse or any(isinstance(part, ast.Break | ast.Return) for part in walk(loop)):
                continue
            is_read_outside = (targets | assigned) & free_variables(self.node.body, skipping=loop)
            if is_read_outside or _reads_earlier_round(loop.body, assigned - targets):
                continue
            kinds = {of_source(item, loop.target, members) for item in added if loop in self._enclosing_loops(item)}
            source = self._narrow(loop.iter, kinds.pop() if len(kinds) == 1 and not targets & assigned else None)
            loop.iter = self._with_fixed_check(free_variables(loop.body) - targets - assigned - {variable}, source)
            free_rounds(loop, totals)
