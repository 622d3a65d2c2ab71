"""Dataclasses: Records that, as in CPython, hold anything until they are put in the state.

A new instance is UNPLACED, and its fields are neither checked nor linked. Storing it checks them all, and from then
on it is a Record like any other. A frozen one that holds nothing mutable is a value, as a tuple is: it never gets a
place, so it can sit in several and be a key.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import meter
from ..characters import literal
from ..depth import nested_call
from ..errors import Mismatch, Misuse
from ..exposure import Exposed
from ..weights import Weighed, weigh
from .hints import Field, stored_shape
from .journal import FROZEN, MISSING, Node
from .records import (
    Record,
    RecordField,
    RecordOf,
    building,
    generate_methods,
    reachable,
    resolve_field,
    secret_slot,
)
from .shapes import Shape, Unstorable

UNPLACED = Node()  # the parent of an instance that has never been stored
UNPLACED._vm_up = UNPLACED._vm_key = UNPLACED._vm_change = None
_BEING_MADE = object()  # the `_vm_key` of an instance whose `__post_init__` is running
SEEN = object()  # and of one that was copied into a view
_ORDERINGS = ("lt", "le", "gt", "ge")


class FrozenInstanceError(AttributeError):
    """An assignment to a field of a frozen dataclass."""


class NoDefault(Exposed):
    """The type of `dataclasses.MISSING`."""

    __slots__ = ()


NO_DEFAULT = NoDefault()


class FieldOptions(Exposed, Weighed):
    """What `field(...)` makes and `fields(...)` lists."""

    __slots__ = ("_hint", "compare", "default", "default_factory", "init", "kw_only", "metadata", "name", "repr")

    def __init__(
        self,
        *,
        default: Any = NO_DEFAULT,
        default_factory: Any = NO_DEFAULT,
        init: Any = True,
        repr: Any = True,
        compare: Any = True,
        metadata: Any = None,
        kw_only: Any = NO_DEFAULT,
    ) -> None:
        if default is not NO_DEFAULT and default_factory is not NO_DEFAULT:
            raise Misuse("a field cannot have both default and default_factory", "give one of them")
        self.default, self.default_factory, self.kw_only = default, default_factory, kw_only
        self.init, self.repr, self.compare = bool(init), bool(repr), bool(compare)
        self.metadata = {} if metadata is None else metadata
        self.name = ""
        self._hint: Callable[[], Any] = lambda: None

    @property
    def type(self) -> Any:
        return self._hint()

    def _parts(self) -> Any:
        return [self.default, self.default_factory, self.metadata, self.kw_only]


class Options(NamedTuple):
    """What `@dataclass` has made of a class."""

    frozen: bool
    eq: bool
    order: bool
    hashed: bool  # by its fields
    repr: bool
    parameters: dict[str, FieldOptions]  # the fields, and each `InitVar`


_depth = 0  # of the check in progress
_constructing = False  # whether `build` calls constructors


class DataclassOf(RecordOf):
    """The shape of a place that holds a dataclass of one class."""

    def __init__(self, record: Any) -> None:
        super().__init__(record)
        self.mutable = not record._vm_is_value
        self.can_be_key = record._vm_is_value

    def check(self, value: Any) -> None:
        global _depth
        if type(value) is not self.record or self.record._vm_seal:
            super().check(value)
        if self.mutable and value._vm_up is not UNPLACED and value._vm_up is not FROZEN:
            return
        if value._vm_key is _BEING_MADE and self.record._vm_dataclass.frozen:
            raise Mismatch("cannot be stored while its __post_init__ runs", "store it afterwards")
        if _depth > meter.limits.state_depth:
            meter.exceed("state_depth", "the nesting of the state")
        fields = self.record._vm_resolve_fields()
        meter.charge(len(fields))
        _depth += 1
        try:
            for name, field in fields.items():
                try:
                    if (item := getattr(value, field.slot, MISSING)) is MISSING:
                        raise Mismatch("has no value", "give it a default, or set it in __post_init__")
                    field.shape.check(item)
                except Mismatch as error:
                    raise error.under(f".{name}") from None
        finally:
            _depth -= 1

    def converted(self, value: Any) -> Any:
        if type(value) is not self.record or (value._vm_up is not UNPLACED and value._vm_up is not FROZEN):
            return value
        fields = self.record._vm_resolve_fields()
        meter.charge(len(fields))
        target = value if self.mutable and value._vm_up is UNPLACED else blank(self.record)
        for name, field in fields.items():
            if hasattr(value, field.slot):
                put(target, name, nested_call(field.shape.converted, getattr(value, field.slot)))
        return target

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        if not self.mutable:
            return value
        if value._vm_up is UNPLACED:
            _adopt_fields(value)
        return super().attach(value, parent, key)

    def build(self, plain: Any) -> Any:
        """Restore an instance as it was. Its `__post_init__` has run once, and does not run again."""
        if type(plain) is not dict:
            return plain
        fields = self.record._vm_resolve_fields()
        for name in plain:
            if name not in fields:
                raise Mismatch(f"has no field {literal(name)}")
        if _constructing:
            return self._construct(plain)
        with building(True):
            value = blank(self.record)
            for name, field in fields.items():
                setattr(value, field.slot, _built(field, plain.get(name, MISSING)))
            self.check(value)
            if self.mutable:
                _adopt_fields(value)
        return value

    def _construct(self, plain: dict[str, Any]) -> Any:
        """Call the constructor with the fields that it takes, each checked first."""
        arguments = {}
        for name, field in self.record._vm_fields.items():
            if self.record._vm_dataclass.parameters[name].init:
                arguments[name] = _built(field, plain.get(name, MISSING))
                try:
                    field.shape.check(arguments[name])
                except Mismatch as error:
                    raise error.under(f".{name}") from None
        with building(False):
            return _with_constructors(False, lambda: self.record(**arguments))


def _built(field: RecordField, plain: Any) -> Any:
    """A field's value from plain data, or its default if that is MISSING."""
    try:
        if plain is not MISSING:
            return field.shape.build(plain)
        if field.default is MISSING:
            raise Mismatch("has no default, so it must be given")
        return _with_constructors(False, lambda: field.shape.build(weigh(field.default)))
    except Mismatch as error:
        raise error.under(f".{field.name}") from None


def _with_constructors(constructing: bool, work: Callable[[], Any]) -> Any:
    global _constructing
    before, _constructing = _constructing, constructing
    try:
        return work()
    finally:
        _constructing = before


def build_new(shape: Shape, plain: Any) -> Any:
    """`shape.build` for input that was never an object, so that each constructor runs. Use it within a call."""
    if type(plain) is int or type(plain) is str:  # most arguments are, and hold no dataclass
        return shape.build(plain)
    return _with_constructors(True, lambda: shape.build(plain))


def _adopt_fields(value: Any) -> None:
    """Make a checked instance a node, which holds those of its fields."""
    value._vm_up = value._vm_key = None
    for name, field in value._vm_fields.items():
        if field.shape.mutable:
            setattr(value, field.slot, field.shape.attach(getattr(value, field.slot), value, name))


def blank(record: Any) -> Any:
    """An instance whose fields are not set."""
    value = object.__new__(record)
    value._vm_up, value._vm_key, value._vm_change = UNPLACED, None, None
    return value


def put(value: Any, name: str, item: Any) -> None:
    """Set a field of an UNPLACED instance, frozen or not."""
    _slot(type(value), name).__set__(value, item)


def _slot(record: Any, name: str) -> Any:
    """The descriptor of a field's slot. A secret's has moved once the fields are resolved."""
    return getattr(record, secret_slot(name), None) or getattr(record, name)


def set_while_made(value: Any, name: Any, item: Any, /) -> None:
    """`object.__setattr__`, with which a frozen dataclass sets a field in its `__post_init__`."""
    if not is_instance(value) or value._vm_key is not _BEING_MADE or value._vm_up is not UNPLACED:
        raise Misuse("object.__setattr__ works only on self, in a dataclass's __post_init__", "use replace(...)")
    if type(name) is not str or name not in value._vm_declared:
        raise Misuse(f"{type(value).__name__} has no such field", "declare it, with field(init=False)")
    put(value, name, item)


def is_instance(value: Any) -> bool:
    """Whether `value` is an instance of a dataclass."""
    return isinstance(value, Record) and value._vm_dataclass is not None


def is_seen(value: Any) -> bool:
    """Whether `value` is a dataclass from a view. Like a Record there, it can also be read as a dict."""
    return is_instance(value) and value._vm_key is SEEN


def seen_fields(value: Any) -> dict[str, Any]:
    """The fields that a dataclass from a view shows."""
    if not is_seen(value):
        raise Misuse(f"a {type(value).__name__} is not a container", "read its fields by name, as in value.field")
    meter.charge(len(value._vm_fields) // meter.COPIED)
    return {name: getattr(value, field.slot) for name, field in value._vm_fields.items() if hasattr(value, field.slot)}


def _install_reading_as_dict(record: Any) -> None:
    """Let an instance from a view be read as a dict, unless the class is a container of the program's own making."""
    if not any(hasattr(record, f"_vm__{name}__") for name in ("getitem", "contains", "iter")):
        record.__getitem__ = lambda value, name: seen_fields(value)[name]
        record.__contains__ = lambda value, name: name in seen_fields(value)
        record.__iter__ = None
    elif hasattr(record, "__contains__") and not hasattr(record, "_vm__contains__"):  # it has the base's, from above
        record.__contains__ = lambda value, item: any(other is item or weigh(other) == item for other in value)


def require_storable(shape: Shape) -> None:
    """Raise Misuse if a dataclass that `shape` can hold has a field that state cannot."""
    tops = [part.record for part in shape.walk() if isinstance(part, RecordOf)]
    for record in (record for top in tops for record in (top, *reachable(top)) if record._vm_dataclass):
        for field in record._vm_fields.values():
            if isinstance(field.shape, Unstorable):
                hint, _, line = record._vm_declared[field.name]
                error = Misuse(field.shape.why, "a dataclass in the state or an argument needs a Record's types")
                vars(error)["place"] = (hint.__code__.co_filename, line)
                raise error


class _ShapeOnDemand:
    """A frozen dataclass's `_vm_shape` until its fields are resolved, since they decide whether it is a value."""

    def __get__(self, _: object, record: Any) -> Shape:
        record._vm_resolve_fields()
        return DataclassOf(record)


def install(record: Any, options: Options) -> None:
    """Make a class a dataclass. It can be used at once, though its annotations are evaluated later."""
    record._vm_dataclass, record._vm_is_value, record._vm_resolver = options, False, _resolve
    record._vm_shape = _ShapeOnDemand() if options.frozen else DataclassOf(record)
    unknown = Unstorable(record.__name__, f"{record.__name__} is used before its fields are known")
    record._vm_fields = {name: RecordField(name, unknown, MISSING, name, False) for name in record._vm_declared}
    _install_constructor_and_setters(record)
    _install_comparisons(record, options)
    _install_reading_as_dict(record)


def _resolve(record: Any) -> None:
    """Evaluate the annotations. One that state cannot have is an error only if the class is used there."""
    record._vm_resolver = None
    inherited = record.__mro__[1]._vm_resolve_fields()
    fields = {name: _resolve_field(record, name, inherited.get(name)) for name in record._vm_declared}
    generate_methods(record, fields)
    _install_constructor_and_setters(record)
    record._vm_fields = fields
    options = record._vm_dataclass
    is_fixed = not any(field.secret or field.shape.mutable for field in fields.values())
    record._vm_is_value = options.frozen and options.eq and is_fixed
    record._vm_shape = DataclassOf(record)


def _resolve_field(record: Any, name: str, inherited: RecordField | None) -> RecordField:
    """A field. If its default does not fit its type, plain data must give it a value, as if it had none."""
    hint, default, line = record._vm_declared[name]
    bounds_only = Field(description=default._description, **default._bounds) if type(default) is Field else MISSING
    shape = stored_shape(hint, bounds_only, f"{record.__name__}.{name}: ")
    if inherited and inherited.secret != ("secret" in shape.marks):
        raise Misuse(f"{record.__name__}.{name}: a subclass cannot add or remove Secret")
    if isinstance(shape, Unstorable):
        return RecordField(name, shape, MISSING, name, False)
    try:
        return resolve_field(record, name, inherited, (hint, default, line))
    except (RecursionError, MemoryError):
        raise
    except Exception:  # a default_factory may raise anything
        return resolve_field(record, name, inherited, (hint, bounds_only, line))


def _install_constructor_and_setters(record: Any) -> None:
    """The constructor is written as source, so that Python binds its arguments."""
    options: Options = record._vm_dataclass
    scope: dict[str, Any] = {"_vm_unplaced": UNPLACED, "_vm_none": NO_DEFAULT, "_vm_finish": _run_post_init}
    scope["_vm_call"] = nested_call
    positional: list[str] = []
    named: list[str] = []
    lines = ["_vm_self._vm_up = _vm_unplaced", "_vm_self._vm_key = _vm_self._vm_change = None"]
    for name, field in options.parameters.items():
        scope[f"_vm_default_{name}"], scope[f"_vm_factory_{name}"] = field.default, field.default_factory
        has_default = field.default is not NO_DEFAULT or field.default_factory is not NO_DEFAULT
        if field.init:
            (named if field.kw_only else positional).append(f"{name}=_vm_default_{name}" if has_default else name)
        else:
            lines.append(f"{name} = _vm_default_{name}")
        if field.default_factory is not NO_DEFAULT:
            lines.append(f"if {name} is _vm_none: {name} = _vm_call(_vm_factory_{name})")
        if name in record._vm_declared and (field.init or has_default):
            scope[f"_vm_put_{name}"] = _slot(record, name).__set__
            lines.append(f"_vm_put_{name}(_vm_self, {name})")
    if hasattr(record, "__post_init__"):
        init_vars = [name for name in options.parameters if name not in record._vm_declared]
        lines.append(f"_vm_finish(_vm_self, {', '.join(init_vars)})")
    signature = ", ".join(["_vm_self", "/", *positional, *(["*", *named] if named else [])])
    exec("\n    ".join([f"def __init__({signature}):", *lines]), scope)
    scope["__init__"].__qualname__ = record.__name__
    record.__init__ = scope["__init__"]
    for name in record._vm_declared:
        setattr(record, f"_vm_set_{name}", _refusing_setter(name) if options.frozen else _setter(record, name))


def _run_post_init(value: Any, *init_vars: Any) -> None:
    value._vm_key = _BEING_MADE
    try:
        nested_call(value.__post_init__, *init_vars)
    finally:
        if value._vm_key is _BEING_MADE:
            value._vm_key = None


def _setter(record: Any, name: str) -> Callable[[Any, Any], None]:
    """A field's setter. Nothing is stored before the fields are resolved, so until then it needs no checked half."""
    unchecked, checked = _slot(record, name).__set__, getattr(record, f"_vm_set_{name}", None)

    def set_field(value: Any, item: Any) -> None:
        if value._vm_up is UNPLACED or checked is None:
            unchecked(value, item)
        else:
            checked(value, item)

    return set_field


def _refusing_setter(name: str) -> Callable[[Any, Any], None]:
    def refuse(value: Any, item: Any) -> None:
        error = FrozenInstanceError(f"cannot assign to field {literal(name)}")
        vars(error)["_vm_own"] = True
        raise error

    return refuse


def _install_comparisons(record: Any, options: Options) -> None:
    """Equality, order and hash.

    A hashed class is paid for beforehand, by `weights`, as a tuple is: CPython skips comparing a key or an item with
    itself, and whether two equal values are one object changes when a run is resumed. Any other pays as it goes.
    """
    names = [name for name in record._vm_declared if options.parameters[name].compare]
    compared: Callable[[Any], tuple[Any, ...]] = eval(f"lambda it: ({''.join(f'it.{name}, ' for name in names)})", {})

    def comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def compare(left: Any, right: Any) -> Any:
            if type(left) is not type(right):
                return NotImplemented
            if left._vm_weighed_as_tuple:
                return holds(compared(left), compared(right))
            meter.charge(1)
            return holds(weigh(compared(left)), compared(right))

        return compare

    if "_vm__eq__" in vars(record):
        pass  # the program's own
    elif options.eq:
        record.__eq__, record.__hash__ = comparison(operator.eq), None
    elif record.__eq__ is Record.__eq__:
        record.__eq__, record.__hash__ = object.__eq__, object.__hash__
    if options.hashed:
        record.__hash__ = lambda value: hash(compared(value))
    if record.__hash__ not in (None, object.__hash__):
        record._vm_weighed_as_tuple = True
    for name in _ORDERINGS if options.order else ():
        setattr(record, f"__{name}__", comparison(getattr(operator, name)))
