"""Records: slotted classes with native reads, and one checked, journalled setter per field.

The compiler turns `record.x = v` into `record._vm_set_x(v)`, and hands each annotation over as a
function, so that a Record may name one defined further down.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple, cast

from .. import meter
from ..characters import literal
from ..errors import Mismatch, Misuse, NearMismatch
from ..exposure import program_frame
from ..weights import weigh, weigh_whole
from . import journal
from .hints import Unions, declared
from .journal import FROZEN, MISSING, Node, entries, link, log, mode, name_of, node_of, permit, rooted, unlink
from .shapes import Choice, Maybe, OneOf, Scalar, Shape

_OPERATORS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_EXACT_KINDS = ("int", "bool", "str")  # equal values of these are the same, so writing one again is no write
SECRET_SLOTS: dict[str, str] = {}  # the field that each stands for


def secret_slot(field: str) -> str:
    """The slot that holds a secret field's value. Reading the slot passes by `mode.on_secret`."""
    return f"_vm_raw_{field}"


class RecordField(NamedTuple):
    """One field of a Record class, once its annotation has been evaluated."""

    name: str
    shape: Shape
    default: Any  # as plain data, or MISSING
    slot: str  # differs from the name for a secret, whose name is a property
    secret: bool


class RecordOf(Shape):
    """The shape of a place that holds a Record of one class."""

    kind = "record"
    mutable = True

    def __init__(self, record: Any) -> None:
        self.record, self.name = record, record.__name__

    def check(self, value: Any) -> None:
        if type(value) is not self.record:
            subclass = isinstance(value, self.record)
            raise self.wrong(value, "a field holds exactly its declared Record, not a subclass" if subclass else "")
        seal = self.record._vm_seal
        if seal and not (mode.has_setup_rights or _building or journal.inside(seal)):
            raise Mismatch(f"is a {self.name}, which can be put in place only during setup", "use its methods")

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        if value._vm_up is FROZEN:
            value = self.build(self.dump(weigh_whole(value)))
        if self.record._vm_recursive:
            journal.nested.append(value)
        link(value, parent, key)
        return value

    def detach(self, value: Any, parent: Node, key: Any) -> None:
        unlink(value, parent, key)  # a Record is its own node

    def dump(self, value: Any) -> Any:
        return value._vm_dump()

    def build(self, plain: Any) -> Any:
        global _building
        if type(plain) is not dict:
            return plain
        fields = self.record._vm_resolve_fields()
        is_ready = plain.keys() <= self.record._vm_stored_plain  # no field needs building, as in most large tables
        values = plain if is_ready else {}
        _building += 1
        try:
            for name, item in () if is_ready else plain.items():
                if name not in fields:
                    raise Mismatch(f"has no field {literal(name)}")
                try:
                    values[name] = fields[name].shape.build(item)
                except Mismatch as error:
                    raise error.under(f".{name}") from None
            try:
                return self.record(**values)
            except Mismatch as error:
                raise Mismatch(error.reason, error.hint, error.path.removeprefix(self.name)) from None
        finally:
            _building -= 1


_building = 0  # above zero while the VM itself makes Records from plain data


@contextmanager
def building(is_building: bool) -> Iterator[None]:
    """Within this, Sealed Records can be made and put in place only if `is_building`."""
    global _building
    before, _building = _building, int(is_building)
    try:
        yield
    finally:
        _building = before


class RecordType(Unions, type):
    """The metaclass of Records. It turns a program's class body into a slotted class."""

    _vm_declared: dict[str, tuple[Callable[[], Any], Any, int]]  # each field's annotation, default and line
    _vm_fields: dict[str, RecordField] | None  # None until `_vm_resolve_fields`
    _vm_seal: str | None  # for a Sealed Record, the only module that may change it
    _vm_recursive: bool  # whether it can hold its own kind, at any depth
    _vm_shape: RecordOf
    _vm_annotated: tuple[str, ...]  # the fields that its own body declares
    _vm_dataclass: Any  # the options, if it is a dataclass
    _vm_resolver: Callable[[Any], None] | None  # what has yet to resolve the fields, if not the usual way

    def __new__(cls, name: str, bases: tuple[Any, ...], body: dict[str, Any]) -> "RecordType":
        frame = program_frame()
        if frame is None:  # one of the two bases below
            return super().__new__(cls, name, bases, body)
        if len(bases) != 1 or bases[0]._vm_seal:
            raise Misuse(f"{name} must have one base: Record, or another Record of this world")
        base = bases[0]
        declarations = {
            field: (hint, body.pop(field, MISSING), line) for field, hint, line in body.pop("_vm_annotations", ())
        }
        if hiding := body.keys() & base._vm_declared.keys():
            raise Misuse(f"{name}.{next(iter(hiding))} hides a field of {base.__name__}", "give it an annotation")
        members = {key: value for key, value in body.items() if not key.startswith("_vm")}
        members |= {f"_vm_set_{key}": value.fset for key, value in body.items() if getattr(value, "fset", None)}
        if base is Sealed:
            members |= {
                key: _only_on_own_instances(name, value)
                for key, value in members.items()
                if type(value) is FunctionType
            }
        members["__slots__"] = tuple(field for field in declarations if field not in base._vm_declared)
        members["__init__"] = _first_init
        members["__match_args__"] = tuple(base._vm_declared | declarations)
        record = super().__new__(cls, name, bases, members)
        record._vm_declared = base._vm_declared | declarations
        record._vm_annotated = tuple(declarations)
        record._vm_fields = record._vm_resolver = None
        record._vm_seal = frame.f_globals["_vm_module"].name if base is Sealed else None
        record._vm_shape = RecordOf(record)
        return record

    def _vm_resolve_fields(cls) -> dict[str, RecordField]:
        """The fields. Their annotations are evaluated on first use."""
        if cls._vm_resolver is not None:
            cls._vm_resolver(cls)
        if cls._vm_fields is None:
            if hasattr(cls, "__post_init__"):
                raise Misuse(f"only a dataclass can have __post_init__, and {cls.__name__} is none", "add @dataclass")
            inherited = cast(RecordType, cls.__mro__[1])._vm_resolve_fields()
            fields = {
                name: resolve_field(cls, name, inherited.get(name), declaration)
                for name, declaration in cls._vm_declared.items()
            }
            generate_methods(cls, fields)
            cls._vm_fields = fields
        return cls._vm_fields


class Record(Node, metaclass=RecordType):
    """The base class of a program's typed objects. Each instance is its own node in the journal."""

    __slots__ = ()
    _vm_declared: Any = {}
    _vm_fields: Any = {}
    _vm_seal: Any = None
    _vm_recursive = False
    _vm_dataclass: Any = None
    _vm_resolver: Any = None
    _vm_is_value = False  # a frozen dataclass that holds nothing mutable, and so has no place of its own
    _vm_weighed_as_tuple = False  # it does not pay for its own comparisons

    def __init__(self) -> None:
        raise Misuse("Record is only a base class", "define class Name(Record) with fields")

    def _vm_undo(self, key: Any, old: Any) -> None:
        setattr(self, key, old)

    def _vm_children(self) -> Iterator[Node]:
        for field in self._vm_fields.values():
            node = node_of(getattr(self, field.slot, None)) if field.shape.mutable else None
            if node is not None:
                yield node

    def _vm_shape_of(self, child: Node) -> Shape:
        shape: Shape = self._vm_fields[child._vm_key].shape
        return shape

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        meter.charge(1 + len(self._vm_fields) // meter.COPIED)
        return all(weigh(getattr(self, name)) == getattr(other, name) for name in self._vm_fields)


class Sealed(Record):
    """A Record that only the module that defines it may change, down to the containers in it."""

    __slots__ = ()


def _only_on_own_instances(record: str, method: Any) -> Any:
    """Wrap a Sealed Record's method so that it refuses any other `self`.

    Else `Ledger.transfer(look_alike, ...)` would run the look-alike's code, and write, with the part's rights.
    """
    seal = method.__globals__["_vm_module"].name

    def guarded(self: Any, /, *args: Any, **named: Any) -> Any:
        kind = type(self)
        if type(kind) is not RecordType or kind._vm_seal != seal or kind.__name__ != record:
            raise Misuse(f"the methods of {record} work only on a {record}")
        return method(self, *args, **named)

    guarded.__name__, guarded.__qualname__ = method.__name__, method.__qualname__
    return guarded


def _first_init(self: Any, /, *args: Any, **values: Any) -> None:
    """A Record's constructor until its first use, which generates the real one."""
    type(self)._vm_resolve_fields()
    type(self).__init__(self, *args, **values)


def resolve_field(
    record: RecordType, name: str, inherited: RecordField | None, declaration: tuple[Callable[[], Any], Any, int]
) -> RecordField:
    """Evaluate a field's annotation, and check its default."""
    hint, default, line = declaration
    try:
        shape, default = declared(hint(), default)
        secret = "secret" in shape.marks
        if inherited and inherited.secret != secret:
            raise Misuse("a subclass cannot add or remove Secret")
        if default is not MISSING:
            if not (isinstance(default, Sealed) and type(default) is getattr(shape.required(), "record", None)):
                try:
                    shape.check(default)
                except NearMismatch:
                    default = shape.fitted(default)
            default = shape.dump(weigh_whole(default))
    except Misuse as error:
        located = Misuse(f"{record.__name__}.{name}: {error}", error.hint)
        vars(located)["place"] = (hint.__code__.co_filename, line)
        raise located from None
    if record._vm_seal:
        shape = shape.sealed(record._vm_seal)
    slot = secret_slot(name) if secret else name
    if secret:
        SECRET_SLOTS[slot] = name
    return RecordField(name, shape, default, slot, secret)


def _checked(record: Any, field: RecordField, value: Any) -> Any:
    """What to store for `value`, if it fits the field. Else raise Mismatch, naming the place in the state."""
    try:
        try:
            field.shape.check(value)
        except NearMismatch:
            value = field.shape.fitted(value)
    except Mismatch as error:
        owner = name_of(record, field.name) if rooted(record) else f"{type(record).__name__}.{field.name}"
        raise error.under(owner) from None
    return value


def _set(record: Any, field: RecordField, value: Any) -> None:
    """Assign a field with every check. The generated setters come here when their quick test fails."""
    old = getattr(record, field.slot)
    if value is old and field.shape.mutable and node_of(value) is not None:  # as `record.items += more` ends
        return
    permit(record, field.name, record._vm_seal)
    value = _checked(record, field, value)
    if field.shape.kind in _EXACT_KINDS and value == old:
        return
    if field.shape.mutable:
        field.shape.detach(old, record, field.name)
        value = field.shape.attach(value, record, field.name)
    log((record, field.slot, old))
    setattr(record, field.slot, value)


def _initial(record: Any, field: RecordField, value: Any) -> Any:
    """What a new Record stores in a field: the checked argument, or a fresh copy of the default."""
    if value is not MISSING:
        return field.shape.attach(_checked(record, field, value), record, field.name)
    if field.default is MISSING:
        raise Mismatch("has no default, so it must be given", path=f"{type(record).__name__}.{field.name}")
    value = field.shape.build(weigh(field.default) if field.default else field.default)
    return field.shape.attach(value, record, field.name)


def _check_seal(record: Any, *values: Any) -> None:
    """Refuse arguments to a Sealed Record's constructor, unless they come from its own module."""
    if any(value is not MISSING for value in values) and not (_building or journal.inside(record._vm_seal)):
        raise Misuse(f"{type(record).__name__} can only be made empty", "use its methods")


def _quick_test(shape: Shape, value: str) -> str:
    """Source for a test that passes only values that fit. What fails it takes the slow path, which may pass it."""
    if isinstance(shape, Maybe) and not shape.mutable:
        return f"({value} is None or {_quick_test(shape.item, value)})"
    if type(shape) is Choice and len(kinds := {type(option).__name__ for option in shape.values}) == 1:
        return f"_vm_type({value}) is _vm_{kinds.pop().removesuffix('Type')} and {value} in {shape.values!r}"
    if not isinstance(shape, Scalar) or not set(shape.bounds) <= set(_OPERATORS):
        return "False"
    tests = [f"_vm_type({value}) is _vm_{shape.kind}"]
    is_plain_text = [f"_vm_len({value}) < 64", f"{value}.isascii()"]
    tests += {"float": [f"{value} - {value} == 0.0"], "str": is_plain_text}.get(shape.kind, [])
    return " and ".join(tests + [f"{value} {_OPERATORS[bound]} {limit!r}" for bound, limit in shape.bounds.items()])


def generate_methods(record: Any, fields: dict[str, RecordField]) -> None:
    """Write the constructor, setters and encoder as source, because they are the hottest code in a run."""
    scope: dict[str, Any] = {f"_vm_{kind.__name__}": kind for kind in (int, float, str, bool, type, len)}
    scope |= {"_vm_None": type(None), "_vm_missing": MISSING, "_vm_initial": _initial, "_vm_seal": _check_seal}
    scope |= {"mode": mode, "entries": entries, "FROZEN": FROZEN, "slow": _set}
    init = [f"def __init__(_vm_self, /, {''.join(f'{name}=_vm_missing, ' for name in fields)}):"]
    init.append("    _vm_self._vm_up = _vm_self._vm_key = _vm_self._vm_change = None")
    if record._vm_seal:
        init.append(f"    _vm_seal(_vm_self, {', '.join(fields)})")
    flat = frozenset(field.slot for field in fields.values() if type(field.shape.required()) in (Scalar, Choice, OneOf))
    methods, dumped = [], []
    for name, field in fields.items():
        scope[f"_vm_f_{name}"] = field
        scope[f"_vm_d_{name}"] = field.default
        slot = field.slot
        simple = isinstance(field.shape, Scalar)
        if simple and field.default is not MISSING:
            init.append(f"    if {name} is _vm_missing: {name} = _vm_d_{name}")
        init.append(
            f"    _vm_self.{slot} = {name} if {_quick_test(field.shape, name)} "
            f"else _vm_initial(_vm_self, _vm_f_{name}, {name})"
        )
        test = "False" if record._vm_seal else _quick_test(field.shape, "value")
        differs = "value != old" if field.shape.kind in _EXACT_KINDS else "True"
        methods.append(
            f"def _vm_set_{name}(self, value):\n"
            f"    if {test} and mode.fast and self._vm_up is not FROZEN:\n"
            f"        old = self.{slot}\n"
            f"        if {differs}:\n"
            f"            entries.append((self, {slot!r}, old))\n"
            f"            self.{slot} = value\n"
            f"    else: slow(self, _vm_f_{name}, value)"
        )
        if field.secret:
            methods.append(
                f"def _vm_get_{name}(self):\n"
                f"    if mode.on_secret is not None: mode.on_secret(self, {name!r})\n"
                f"    return self.{slot}"
            )
        dumped.append(f"{name!r}: " + (f"self.{slot}" if slot in flat else f"_vm_f_{name}.shape.dump(self.{slot})"))
    methods.append(f"def _vm_dump(self): return {{{', '.join(dumped)}}}")
    exec("\n".join(init + methods), scope)
    record._vm_layout = tuple((name, field.slot, field.secret) for name, field in fields.items())  # quick to unpack
    record._vm_copier = None  # `plain_data` makes it on first use
    record._vm_scalars = flat
    record._vm_stored_plain = {name for name, field in fields.items() if type(field.shape).build is Shape.build}
    scope["__init__"].__qualname__ = record.__name__
    for method in ("__init__", "_vm_dump", *(f"_vm_set_{name}" for name in fields)):
        setattr(record, method, scope[method])
    for name, field in fields.items():
        if field.secret and name in record.__slots__:
            setattr(record, field.slot, getattr(record, name))
            setattr(record, name, property(scope[f"_vm_get_{name}"]))


def reachable(record: Any) -> list[Any]:
    """The Record classes that can sit anywhere beneath `record`."""
    records: list[Any] = []
    queue = [record]
    while queue:
        for field in queue.pop()._vm_resolve_fields().values():
            for shape in field.shape.walk():
                if isinstance(shape, RecordOf) and shape.record not in records:
                    records.append(shape.record)
                    queue.append(shape.record)
    return records
