"""Lowers statements: fuel in every loop and function, counted recursion, checked writes and deferred annotations."""

import ast
import copy
from collections.abc import Iterable
from typing import Any

from ..depth import DEEPEST
from ..limits import Limits
from ..runtime.attributes import HOST_NAMES
from .ast_builders import (
    assign,
    call,
    constant,
    load,
    locate,
    parameter_names,
    plain_parameters,
    store,
    thunk,
    vm,
)
from .call_depth import counting
from .costs import surcharge
from .expressions import Expressions, answer_names, has_star
from .inference import Facts, bound_names, last_name, may_be_dataclass
from .reentry import is_generator
from .tree_walk import walk


def _step_fuel(body: list[ast.stmt]) -> ast.stmt:
    """A loop that runs `body` once for each unit of fuel. With `break` as its body, it takes one unit."""
    return ast.For(store("_vm_t"), vm("fuel"), body, [], lineno=0)


def _surcharge_statements(body: Iterable[ast.AST]) -> list[ast.stmt]:
    """Statements that pay for running `body` once, if it is unusually long."""
    return [ast.Expr(charge) for charge in surcharge(body)]


def _walks_subject(pattern: ast.pattern) -> bool:
    """Whether matching may copy a part of the subject, or compare it with something larger than a literal."""
    return any(
        isinstance(part, ast.Attribute)
        or (isinstance(part, ast.MatchStar) and part.name)
        or (isinstance(part, ast.MatchMapping) and part.rest)
        for part in walk(pattern)
    )


def _unquote(annotation: ast.expr) -> ast.expr:
    """Turn `"Node"` into `Node` wherever a type is expected. Only names are let in: the policy never saw this text."""
    match annotation:
        case ast.Constant(value=str() as text):
            try:
                inner = ast.parse(text.strip(), mode="eval").body if len(text) < 200 else annotation
            except (SyntaxError, ValueError):
                return annotation
            kinds = (ast.Name, ast.Subscript, ast.Tuple, ast.BinOp, ast.BitOr, ast.Load, ast.Constant)
            for part in walk(inner):
                is_data = isinstance(getattr(part, "value", None), bytes | complex)
                if not isinstance(part, kinds) or is_data or getattr(part, "id", "").startswith(("__", "_vm")):
                    return annotation
                if isinstance(part, ast.expr):  # the other nodes are shared by every tree
                    part.lineno = 0
            return inner
        case ast.BinOp(left, ast.BitOr() as op, right):
            return ast.BinOp(_unquote(left), op, _unquote(right))
        case ast.Subscript(form, index):
            name = last_name(form)
            parts = index.elts if isinstance(index, ast.Tuple) else [index]
            types = {"Literal": 0, "Annotated": 1}.get(name, len(parts))
            parts = [_unquote(part) if position < types else part for position, part in enumerate(parts)]
            return ast.Subscript(form, ast.Tuple(parts, ast.Load()) if isinstance(index, ast.Tuple) else parts[0])
    return annotation


def _nested_generator(function: ast.FunctionDef, body: list[ast.stmt]) -> list[ast.stmt]:
    """`body` moves to an inner generator, which counts as a level only while it runs."""
    names = parameter_names(function.args)
    inner = copy.copy(function)
    inner.name = "_vm_body"
    inner.args = plain_parameters(names)
    inner.body = body
    inner.decorator_list = []
    return [inner, ast.Return(ast.YieldFrom(call("nested_items", call("body", *map(load, names)))))]


class Statements(Expressions):
    """The whole lowering pass. `recursive` has the ids of the functions that count their depth."""

    def __init__(self, facts: Facts, limits: Limits, recursive: set[int], reentrant: set[ast.AST]) -> None:
        super().__init__(facts, reentrant)
        self.limits, self.recursive = limits, recursive
        self.top_level = True
        self.methods: list[ast.stmt] = []  # the body of the class in hand

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Lower a list of statements, and give each new node the line of the statement that it came from."""
        lowered = []
        for statement in body:
            line = statement.lineno
            visited = self.visit(statement)
            new: list[ast.stmt] = visited if isinstance(visited, list) else [visited]
            for part in new:
                locate(part, line)
            lowered += new
        return lowered

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = self.block(node.body)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module == "__future__":
            return ast.Pass()
        names = [alias.name for alias in node.names]
        targets: list[ast.expr] = [store(alias.asname or alias.name) for alias in node.names]
        members = call("import", constant(node.module), *map(constant, names))
        return ast.Assign([ast.Tuple(targets, ast.Store())], members, lineno=0)

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        tops = [alias.name if alias.asname else alias.name.split(".")[0] for alias in node.names]
        pairs = [(alias.asname or top, top) for alias, top in zip(node.names, tops, strict=True)]
        self.modules |= {name for name, _ in pairs}
        return [assign(name, call("import", constant(top))) for name, top in pairs]

    def annotation(self, node: ast.expr) -> ast.expr:
        """A lambda that evaluates an annotation later, when all that it names is defined."""
        unquoted = _unquote(node)
        for part in walk(unquoted):
            if isinstance(part, ast.Subscript):
                part.ctx = ast.Load()
        with self.using(None):
            return thunk(self.lower(unquoted))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        arguments = [arg for arg in walk(node.args) if isinstance(arg, ast.arg)]
        node.decorator_list = [self.lower(decorator) for decorator in node.decorator_list]
        if self.top_level and node.decorator_list:
            annotated = [arg for arg in arguments if arg.annotation]
            hints = [self.annotation(arg.annotation) for arg in annotated if arg.annotation]
            node.decorator_list.append(call("signed", ast.Dict([constant(arg.arg) for arg in annotated], hints)))
        node.returns = None
        for arg in arguments:
            arg.annotation = None

        yields = is_generator(node)
        docstring = node.body[:1] if ast.get_docstring(node, clean=False) is not None else []
        outer = self.temp, self.top_level, self.receiver
        with self.within(node):
            if node in self.methods:
                self.receiver = next((arg.arg for arg in (*node.args.posonlyargs, *node.args.args)), "")
            self.temp, self.top_level = "_vm_t", False
            self.remembered = set()
            body = [*_surcharge_statements(node.body), *self.block(node.body[len(docstring) :])]
            answers: list[ast.expr] = [store(kept) for name in sorted(self.remembered) for kept in answer_names(name)]
            if answers:
                body.insert(0, ast.Assign(answers, constant(None), lineno=0))
        self.temp, self.top_level, self.receiver = outer
        entry = _step_fuel([ast.Break()])
        if node in self.reentrant and yields:
            body = _nested_generator(node, [entry, *body])
        elif node in self.reentrant:
            body = counting(entry, body, self.facts, "level", DEEPEST, "too_nested")
        elif id(node) in self.recursive and not yields:
            body = counting(entry, body, self.facts, "depth", self.limits.call_depth, "too_deep")
        else:
            body = [entry, *body]
        node.body = docstring + body
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.bases = [self.lower(base) for base in node.bases]
        if may_be_dataclass(node):
            node.bases.append(vm("DECORATED"))
        node.decorator_list = [self.lower(decorator) for decorator in node.decorator_list]
        self.methods = list(node.body)
        fields: list[ast.expr] = []
        for statement in node.body:
            if isinstance(statement, ast.AnnAssign) and "ClassVar" not in ast.dump(statement.annotation):
                assert isinstance(statement.target, ast.Name)
                entry = [constant(statement.target.id), self.annotation(statement.annotation)]
                fields.append(ast.Tuple([*entry, constant(statement.lineno)], ast.Load()))
                locate(fields[-1], statement.lineno)
        self.top_level = False
        with self.using(None):
            node.body = self.block(node.body)
        self.top_level = True
        if fields:
            node.body.append(assign("_vm_annotations", ast.List(fields, ast.Load())))
        return node

    def visit_If(self, node: ast.If) -> ast.stmt:
        tests = (
            node.test.values if isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And) else [node.test]
        )
        proofs = self.facts.numbers_if_true(tests, node)
        test = self.lower(node.test)
        with self.facts.having_compared(self.facts.compared.union(*proofs.values())):
            body = self.block(node.body)
        return ast.If(test, body, self.block(node.orelse))

    def _loop_body(self, loop: ast.For | ast.While) -> list[ast.stmt]:
        outer, self.loop_binds = self.loop_binds, {name for name, _ in bound_names(loop)}
        body = self.block(loop.body)
        self.loop_binds = outer
        return body

    def visit_For(self, node: ast.For) -> ast.stmt:
        source = self.each(node.iter)
        target = node.target
        unpacking = []
        bulk = _surcharge_statements([target, *node.body])
        if has_star(target):
            name = self.fresh()
            unpacking = self._assignments(target, load(name))
            target = store(name)
        body = [*unpacking, *bulk, *self._loop_body(node)]
        return ast.For(self.lower(target), source, body, self.block(node.orelse), lineno=0)

    def visit_While(self, node: ast.While) -> ast.stmt:
        bulk = _surcharge_statements([node.test, *node.body])
        test = self.lower(node.test)
        body = bulk + self._loop_body(node)
        if node.orelse:
            return ast.While(test, [_step_fuel([ast.Break()]), *body], self.block(node.orelse))
        return _step_fuel([ast.If(ast.UnaryOp(ast.Not(), test), [ast.Break()], []), *body])

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        # What the host ran out of is never the program's to catch: it differs from machine to machine.
        handlers = [
            ast.ExceptHandler(vm("RecursionError"), None, [ast.Expr(call("too_deep"))]),
            ast.ExceptHandler(vm("MemoryError"), None, [ast.Expr(call("out_of_memory"))]),
        ]
        body = self.block(node.body)
        for handler in node.handlers:
            stabilising = [ast.Expr(call("caught", load(handler.name)))] if handler.name else []
            kind = self.lower(handler.type) if handler.type else vm("Exception")
            handlers.append(ast.ExceptHandler(kind, handler.name, [*stabilising, *self.block(handler.body)]))
        return ast.Try(body, handlers, self.block(node.orelse), self.block(node.finalbody))

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        return ast.Raise(node.exc and call("raised", self.lower(node.exc)), node.cause and self.lower(node.cause))

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        before: list[ast.stmt] = []
        subject = self.lower(node.subject)
        if walks := sum(_walks_subject(case.pattern) for case in node.cases):
            subject = call("weigh_whole", subject, constant(walks))
        for case in node.cases:
            for pattern in walk(case.pattern):
                if isinstance(pattern, ast.MatchClass) and any(
                    a in HOST_NAMES or a[0] == "_" for a in pattern.kwd_attrs
                ):
                    name = self.fresh()
                    before.append(
                        assign(name, call("record_class", self.lower(pattern.cls), *map(constant, pattern.kwd_attrs)))
                    )
                    pattern.cls = load(name)
            case.guard = case.guard and self.lower(case.guard)
            case.body = self.block(case.body)
        return [*before, ast.Match(subject, node.cases)]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        lowered: list[ast.stmt] = []
        if isinstance(node.target, ast.Name) and self.top_level:
            slot = ast.Subscript(vm("hints"), constant(node.target.id), ast.Store())
            lowered.append(ast.Assign([slot], self.annotation(node.annotation), lineno=0))
        if node.value is not None:
            return lowered + self.visit_Assign(ast.Assign([node.target], node.value, lineno=0))
        if isinstance(node.target, ast.Name):  # still makes the name local
            lowered.append(ast.If(constant(False), [assign(node.target.id, constant(None))], []))
        return lowered or [ast.Pass()]

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        value = self.lower(node.value)
        if len(node.targets) == 1 and (fields := _fields_of_names(node.targets[0])):  # as in `me.x, me.y = place`
            parts = [self.fresh() for _ in fields]
            unpacking = ast.Assign([ast.Tuple([*map(store, parts)], ast.Store())], value, lineno=0)
            return [
                unpacking,
                *(_set_field(to.value, to.attr, load(part)) for to, part in zip(fields, parts, strict=True)),
            ]
        if len(node.targets) == 1 and isinstance(target := node.targets[0], ast.Attribute):
            if isinstance(target.value, ast.Name) and not _rebinds(node.value):
                return [_set_field(target.value, target.attr, value)]
            return [assign("_vm_v", value), _set_field(self.lower(target.value), target.attr, vm("v"))]
        if not any(map(has_star, node.targets)):
            return [ast.Assign([self.lower(target) for target in node.targets], value, lineno=0)]
        steps = [step for target in node.targets for step in self._assignments(target, vm("v"))]
        return [assign("_vm_v", value), *steps]

    def _assignments(self, target: ast.expr, value: ast.expr) -> list[ast.stmt]:
        return [ast.Assign([to], part, lineno=0) for to, part in self.unstar(target, value)]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`a.b += c` becomes a read, the operation and a write, with `a` evaluated once."""
        before: list[ast.stmt] = []

        def once(part: ast.expr | None) -> Any:
            if part is None or isinstance(part, ast.Constant):
                return part
            if isinstance(part, ast.Name) and not _rebinds(node):
                return part
            if isinstance(part, ast.Slice):
                return ast.Slice(once(part.lower), once(part.upper), once(part.step))
            name = self.fresh()
            before.append(assign(name, self.lower(part)))
            return load(name)

        read = copy.copy(write := node.target)
        if isinstance(read, ast.Attribute | ast.Subscript) and isinstance(write, ast.Attribute | ast.Subscript):
            read.value = write.value = once(write.value)
        if isinstance(read, ast.Subscript) and isinstance(write, ast.Subscript):
            read.slice = write.slice = once(write.slice)
        read.ctx = ast.Load()
        value = self.arithmetic(ast.BinOp(read, node.op, node.value), checked=True, in_place=True)
        if isinstance(write, ast.Attribute):
            return [*before, _set_field(write.value, write.attr, value)]
        return [*before, ast.Assign([self.lower(write)], value, lineno=0)]


def _fields_of_names(target: ast.expr) -> list[ast.Attribute]:
    """The parts of a target that unpacks a value, if each is a field of a name. Else nothing."""
    parts = target.elts if isinstance(target, ast.Tuple | ast.List) else []
    fields = [part for part in parts if isinstance(part, ast.Attribute) and isinstance(part.value, ast.Name)]
    return fields if len(fields) == len(parts) else []


def _rebinds(node: ast.AST) -> bool:
    """Whether `node` has a `:=`, which could change a name between two reads of it."""
    return any(isinstance(inner, ast.NamedExpr) for inner in walk(node))


def _set_field(owner: ast.expr, name: str, value: ast.expr) -> ast.stmt:
    """`owner.name = value`, as a call of the field's checked setter."""
    return ast.Expr(ast.Call(ast.Attribute(owner, f"_vm_set_{name}", ast.Load()), [value], []))
