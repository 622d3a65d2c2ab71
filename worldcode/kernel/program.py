"""A loaded world program: its definitions by role, and its state type."""

import ast
import inspect
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, NoReturn, cast

from worldcode_vm import SEMANTICS
from worldcode_vm.errors import Failed, Mismatch, Misuse
from worldcode_vm.limits import Limits
from worldcode_vm.machine import Machine, Source
from worldcode_vm.state import hints, journal
from worldcode_vm.state.frozen_values import freeze
from worldcode_vm.state.records import Record, RecordOf, RecordType, Sealed, reachable
from worldcode_vm.state.shapes import Shape

from ..protocol import inputs
from ..protocol.descriptions import DefinitionDescription, Description, FieldDescription, Records, ShapeDescription
from ..protocol.errors import Problem
from ..protocol.inputs import DATA, WORLD, WORLD_FILE
from .analysis.outline import Outline
from .artifacts.bindings import NATIVES, PART
from .artifacts.kinds import Kind
from .definitions import SIGNATURES, SINGLE, Definition, decorator, define
from .failures import Stopped, problems_of
from .language import LANGUAGE, SEALING
from .roster.membership import compile_narrowed
from .roster.watch import RosterWatch
from .secrets.ownership import Ownership
from .snippets import wrap


class Program:
    """Raises Stopped if the source is refused. Statements on the `watched` lines note that they ran."""

    def __init__(
        self, spec: inputs.Program, on_print: Callable[[str], None], watched: Collection[int], revision: str
    ) -> None:
        if spec["semantics"] != SEMANTICS:
            message = f"this program has semantics {spec['semantics']}, and this release runs semantics {SEMANTICS}"
            raise Stopped(Problem("semantics", message, hint="upgrade worldcode"))
        self.source, self.revision = spec["modules"][WORLD], revision
        self.limits = Limits(**spec["limits"])
        self.protected: list[str] = []
        self.now = 0  # the tick in hand, for parts that are given no ctx
        self.fact_reads: list[str] | None = None  # a list while a scripted game master rules
        self._constants: dict[str, list[Any]] = {}
        self._marked: list[tuple[str, Any, dict[str, Any]]] | None = []
        modules = spec["modules"].items()
        self.data = {name.removeprefix(DATA): text for name, text in modules if name.startswith(DATA)}
        sources = {
            name: Source(f"{name.replace('.', '/')}.py", text, name != WORLD)
            for name, text in modules
            if not name.startswith(DATA)
        }
        language = {
            **LANGUAGE,
            "protected": lambda definition, /: self._protect(definition),  # a bound method could not be frozen
            **{role: decorator(role, self._mark) for role in SIGNATURES},
        }
        sealing = {**SEALING, "reading": lambda name, /: self._reading(name)}
        given = {"worldcode.lang": language, "worldcode.lang.sealing": sealing, "worldcode.lang.machining": NATIVES}
        self.machine = Machine(sources, given, self.limits, {WORLD_FILE: watched})
        self.machine.on_print = on_print
        try:
            self._load()
        except Failed as failure:
            self.close()
            raise Stopped(*problems_of(failure)) from None
        except Stopped:
            self.close()
            raise

    def _load(self) -> None:
        self.names = self.machine.load(WORLD)
        definitions = self._collect(self.names)
        self.roles = {role: [found for found in definitions if found.role == role] for role in SIGNATURES}
        for found in self.roles["migration"]:
            self._refuse("a @migration belongs in a patch, not in the world", found.line, "propose it as a patch")
        self.actions = {found.name: found for found in self.roles["action"]}
        self.policies = {found.name: found for found in self.roles["policy"]}
        world = self.names.get("World")
        if not isinstance(world, RecordType) or world in (Record, Sealed) or world._vm_seal:
            self._refuse("the program has no state", 0, "define class World(Record), with a default for each field")
        self.world: Any = world
        for field in self.world._vm_resolve_fields().values():
            if field.default is journal.MISSING:
                line = self.world._vm_declared[field.name][2]
                self._refuse(f"World.{field.name} needs a default", line, "setup starts from World()")
        self.tunables = {name: shape for name in self.names["_vm_hints"] if (shape := self._tunable(name))}
        self.kinds = self._kinds()
        self.workshop = self._field_of(PART, "Workshop")
        self.facts = self._field_of("worldcode.parts.facts", "Facts")
        if self.kinds and self.workshop is None:
            hint = "import Workshop from worldcode.parts, and add to World: workshop: Workshop = Workshop()"
            self._refuse("a world with artifacts needs a Workshop", self.roles["artifact"][0].line, hint)

    def _reading(self, name: Any) -> int | None:
        if self.fact_reads is not None and type(name) is str and name not in self.fact_reads[:100]:
            self.fact_reads.append(name[:80])
        return self.now if journal.mode.writable else None

    def _kinds(self) -> dict[str, Kind]:
        names, kinds = [found.name for found in self.roles["artifact"]], {}
        for found in self.roles["artifact_property"] + self.roles["trial"]:
            if type(found.options.get("of")) is not str or found.options["of"] not in names:
                hint = f'write @{found.role}(of="{names[0]}")' if names else "declare the kind first, with @artifact"
                self._refuse(f"@{found.role} {found.name} must name its kind of artifact", found.line, hint)
        for found in self.roles["artifact"]:
            own = (
                [d for d in self.roles[role] if d.options["of"] == found.name]
                for role in ("artifact_property", "trial")
            )
            try:
                kinds[found.name] = Kind(found, *own)
            except ValueError as error:
                self._refuse(f"@artifact {found.name}: {error}", found.line, "")
        return kinds

    def _field_of(self, module: str, part: str) -> str | None:
        """Where World holds a standard part that the kernel itself works with."""
        records = [field for field in self.world._vm_resolve_fields().values() if isinstance(field.shape, RecordOf)]
        found = [field for field in records if (field.shape.record._vm_seal, field.shape.name) == (module, part)]
        for field in found[1:]:
            self._refuse(f"World can hold only one {part}", self.world._vm_declared[field.name][2], "")
        return found[0].name if found else None

    def _tunable(self, name: str) -> Any:
        hint = self.names["_vm_hints"][name]
        try:
            shape = hints.shape_of(self.machine.call(hint, (), "action_fuel"))
        except Failed:
            return None  # a constant's annotation need not be one that the VM can evaluate
        if "tunable" not in shape.marks:
            return None
        try:
            self.machine.call(_check_constant, (name, shape, self.names.get(name)), "rule_fuel")
        except Failed as failure:
            advice = "a Tunable constant must stay within its bounds"
            self._refuse(failure.problems[0].message, hint.__code__.co_firstlineno, advice)
        return shape

    def _refuse(self, message: str, line: int, hint: str, file: str = WORLD_FILE) -> NoReturn:
        raise Stopped(Problem("definition", message, file, line, hint))

    def _mark(self, role: str, function: Any, options: dict[str, Any]) -> None:
        if self._marked is None:
            raise Misuse(f"@{role} works only while the program loads")
        self._marked.append((role, function, options))

    def _protect(self, definition: Any, /) -> Any:
        if self._marked is None or not (isinstance(definition, RecordType) or inspect.isfunction(definition)):
            raise Misuse("@protected goes on a def or a class")
        self.protected.append(definition.__name__)
        return definition

    def _collect(self, names: dict[str, Any]) -> list[Definition]:
        marked, self._marked = self._marked or [], None
        definitions: list[Definition] = []
        for role, function, options in marked:
            name, file, line = function.__name__, function.__code__.co_filename, function.__code__.co_firstlineno
            if names.get(name) is not function:
                self._refuse(f"the name of @{role} {name} is used again", line, "rename one of them", file)
            for other in definitions:
                if other.role == role and (role in SINGLE or other.name == name):
                    hint = f"to replace it, name the new one {other.name} too"
                    self._refuse(f"there is already a @{role}: {other.name}", line, hint, file)
            try:
                definitions.append(self.machine.call(define, (role, function, options), "action_fuel"))
                self.machine.call(freeze, (list(options.values()), self.machine._frozen), "action_fuel")
            except Failed as failure:
                self._refuse(failure.problems[0].message, line, failure.problems[0].hint, file)
        return definitions

    def extend(self, file: str, source: str) -> tuple[dict[str, Any], list[Definition]]:
        """Load source that sees the world's names, but is no part of the program."""
        self._marked = []
        try:
            names = self.machine.extend(WORLD, Source(file, source))
            return names, self._collect(names)
        except Failed as failure:
            raise Stopped(*problems_of(failure)) from None
        finally:
            self._marked = None

    def statements(self, role: str, source: str) -> Definition:
        """A person's few lines, or one expression, as a function of `world` and `ctx`."""
        file = f"<{role}>"
        try:
            wrapped = wrap(source, file, self.limits, is_expression=role == "condition")
        except Failed as failure:
            raise Stopped(*problems_of(failure)) from None
        return Definition(role, "by a person", self.extend(file, wrapped)[0]["run"], {}, {})

    def one(self, role: str) -> Definition | None:
        return next(iter(self.roles[role]), None)

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source)

    @cached_property
    def outline(self) -> Outline:
        try:
            return Outline(self.source, self.names)
        except RecursionError:
            self._refuse("a module-level value is nested too deeply", 0, "keep a long chain as a flat list")

    def constants(self, name: str) -> list[Any]:
        """The numbers and short texts that a definition can meet in the source."""
        if name not in self._constants:
            pieces = self.outline.pieces
            reached = sorted(self.outline.reach([name]).names & pieces.keys())
            found = [value for piece in reached for value in (*pieces[piece].numbers, *pieces[piece].texts)]
            self._constants[name] = found + [v for piece in reached if type(v := self.names.get(piece)) in (int, float)]
        return self._constants[name]

    @cached_property
    def texts(self) -> frozenset[str]:
        """The short strings in the source."""
        return frozenset(text for piece in self.outline.pieces.values() for text in piece.texts)

    @cached_property
    def judges(self) -> frozenset[type]:
        """The Records in the state that decide who sees the secrets in and beneath them."""
        records = (self.world, *reachable(self.world))
        return frozenset(record for record in records if callable(getattr(record, "visible_to", None)))

    @cached_property
    def roster_watch(self) -> RosterWatch:
        return RosterWatch(self)

    @cached_property
    def narrowed_agents(self) -> Any:
        return compile_narrowed(self)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self)

    @cached_property
    def schema(self) -> Records:
        """The fields of each Record that state or an argument can hold."""
        roots = [self.world]
        for action in self.roles["action"]:
            shapes = [part for parameter in action.parameters.values() for part in parameter.shape.walk()]
            roots += [shape.record for shape in shapes if isinstance(shape, RecordOf)]
        records = {found.__name__: found for root in roots for found in (root, *reachable(root))}
        return {
            name: {field.name: _described(field.shape, field.default) for field in record._vm_resolve_fields().values()}
            for name, record in records.items()
        }

    def describe(self) -> Description:
        """What minds and the gate need to know of the program."""
        definitions = [_describe_definition(definition) for role in self.roles.values() for definition in role]
        kinds = {name: kind.describe() for name, kind in self.kinds.items()}
        return {"definitions": definitions, "kinds": kinds, "records": self.schema, "root": self.world.__name__}

    def close(self) -> None:
        self.machine.close()


def _check_constant(name: str, shape: Any, value: Any) -> None:
    try:
        hints.declared(hints.Hint(shape), journal.MISSING)[0].check(value)
    except Mismatch as error:
        raise error.under(name) from None


def describe_shape(shape: Shape) -> ShapeDescription:
    """The VM's description of a shape, under the protocol's type, which the VM cannot import."""
    return cast(ShapeDescription, shape.describe())


def _described(shape: Shape, default: Any) -> FieldDescription:
    description: FieldDescription = {"shape": describe_shape(shape)}
    if default is not journal.MISSING:
        description["default"] = default
    return description


def _describe_definition(definition: Definition) -> DefinitionDescription:
    description: DefinitionDescription = {
        "name": definition.name,
        "role": definition.role,
        "doc": definition.doc,
        "parameters": {name: _described(p.shape, p.default) for name, p in definition.parameters.items()},
    }
    if "every" in definition.options:
        description["every"] = definition.options["every"]
    if "free" in definition.options:
        description["free"] = definition.options["free"]
    return description
