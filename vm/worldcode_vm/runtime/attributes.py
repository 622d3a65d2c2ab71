"""Which attributes a program may use, by type.

A name that no built-in type has can only belong to a Record or an Exposed object, so the compiler reads
it natively. Every other name comes through `attribute`.
"""

import builtins
import types
from collections import deque
from collections.abc import Callable
from typing import Any

from .. import characters, meter
from ..characters import literal
from ..errors import Misuse, NoAttribute
from ..exposure import Exposed
from ..state.journal import inside
from ..state.records import Record, RecordType
from .dicts import DICT_METHODS
from .sequences import LIST_METHODS, TUPLE_METHODS
from .strings import SHORT_TEXT, STR_METHODS

_HOST_TYPES: list[type] = [
    *(kind for kind in vars(builtins).values() if isinstance(kind, type)),
    *(kind for kind in vars(types).values() if isinstance(kind, type)),
    deque,
]
HOST_NAMES = frozenset(name for kind in _HOST_TYPES for name in dir(kind) if not name.startswith("_"))

# Each method takes its object first. Library modules add the types that they bring.
METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    list: LIST_METHODS,
    tuple: TUPLE_METHODS,
    dict: DICT_METHODS,
    str: STR_METHODS,
    int: {"bit_length": int.bit_length, "bit_count": int.bit_count, "is_integer": lambda _, /: True},
    float: {"is_integer": float.is_integer},
    range: {},
    property: {"setter": property.setter},
}
# The attributes that are plain values, and not methods.
VALUES: dict[type, tuple[str, ...]] = {range: ("start", "stop", "step")}


def attribute(owner: Any, name: str) -> Any:
    """`owner.name`, if a program may read it. A method of a built-in type comes back in its metered version."""
    methods = METHODS.get(type(owner))
    if methods is not None:
        if name in methods:
            return types.MethodType(methods[name], owner)
        if name in VALUES.get(type(owner), ()):
            return getattr(owner, name)
    elif isinstance(owner, Exposed):
        if name[0] != "_" and hasattr(owner, name):
            return getattr(owner, name)
    elif name == "__name__":
        if isinstance(owner, type):
            return owner.__name__
    elif isinstance(owner, (Record, RecordType)):  # `Record | X` would make a Hint
        record = owner if isinstance(owner, RecordType) else type(owner)
        if not name.startswith(("__", "_vm")) and any(name in vars(base) for base in record.__mro__):
            if name[0] == "_":
                _check_private(record, name)
            return getattr(owner, name)
    elif isinstance(owner, type):
        if name in vars(owner).get("_vm_statics", ()):
            return vars(owner)["_vm_statics"][name]
    elif isinstance(owner, Exception) and name == "args":
        return owner.args
    meter.charge(8 + len(name) // meter.CHARS)
    raise no_attribute(owner, name)


def unicode_method(owner: Any, name: str) -> Any:
    """`attribute`, for a name in `characters.METHODS`. On a short text these are free, as they are on ASCII."""
    if type(owner) is str and len(owner) < SHORT_TEXT:
        return types.MethodType(characters.METHODS[name], owner)
    return attribute(owner, name)


def _check_private(record: RecordType, name: str) -> None:
    """Refuse a Sealed Record's private member to code outside its module.

    A Sealed Record's helpers write with its module's rights, and may leave the checks to their callers.
    """
    if record._vm_seal and not inside(record._vm_seal):
        raise NoAttribute(f"{record.__name__}.{name} is private to {record._vm_seal}", "use the part's public methods")


def no_attribute(owner: Any, name: str) -> NoAttribute:
    """The error for reading `name`, which lists what `owner` does have."""
    if isinstance(owner, (Record, Exposed)):
        known = [known for known in dir(owner) if known[0] != "_"]
    else:
        known = [*METHODS.get(type(owner), ())]
    title = "None" if owner is None else owner.__name__ if isinstance(owner, type) else type(owner).__name__
    title = repr(owner)[1:-1] if isinstance(owner, Exposed) and repr(owner).startswith("<module") else title
    return NoAttribute(f"{title} has no attribute {literal(name)}", f"it has {', '.join(known)}" if known else "")


def get_attribute(owner: Any, name: Any, /, *default: Any) -> Any:
    """The built-in `getattr`."""
    if type(name) is not str or not name or len(default) > 1:
        raise Misuse("getattr takes an object, a name and perhaps a default")
    try:
        return attribute(owner, name)
    except AttributeError:
        if default:
            return default[0]
        raise


def has_attribute(owner: Any, name: Any, /) -> bool:
    """The built-in `hasattr`."""
    return get_attribute(owner, name, NoAttribute) is not NoAttribute


def cannot_set(owner: Any, name: str) -> NoAttribute:
    """The error for assigning to `name`, which is not a field of `owner`."""
    if not isinstance(owner, Record):
        return NoAttribute(f"only a Record's fields can be assigned, and this is a {type(owner).__name__}")
    fields = ", ".join(owner._vm_fields)
    return NoAttribute(f"{type(owner).__name__} has no field {name!r}", f"declare it in the class, beside {fields}")


class Assigned:
    """The owner in `owner.name = ...`, where that is one of several targets."""

    __slots__ = ("_owner",)
    _owner: Any

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "_owner", owner)

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self._owner, f"_vm_set_{name}")(value)


def record_class(pattern: Any, *names: str) -> Any:
    """The class in `case Class(name=...)`, which reads `name` natively."""
    if not isinstance(pattern, RecordType):
        raise Misuse("only a Record can be matched by its fields")
    for name in names:
        if name[0] == "_":
            _check_private(pattern, name)
    return pattern
