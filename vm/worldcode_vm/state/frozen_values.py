"""Freezes what a module holds once it has loaded, so that nothing outside the state outlasts a call."""

from collections import deque
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from .. import meter
from ..errors import Misuse
from ..exposure import Exposed
from ..weights import ATOMS, Weighed
from .containers import Frozen
from .hints import Field, Hint
from .journal import FROZEN, nodes
from .records import Record, RecordType, reachable
from .sets import FrozenSet
from .shapes import kind_of


def freeze(value: Any, seen: dict[int, Any]) -> None:
    """Freeze all that `value` reaches. `seen` holds what is frozen already, by id, and is added to."""
    queue = [value]
    while queue:
        value = queue.pop()
        if type(value) not in ATOMS and type(value) is not str and id(value) not in seen:
            seen[id(value)] = value
            parts = _freeze_one(value)
            meter.charge(1 + len(parts) // meter.COPIED)
            queue += parts


def captured_values(function: FunctionType) -> list[Any]:
    """The values that a function carries: its defaults and its closure."""
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a name that was never given a value
            values.append(cell.cell_contents)
    return values


def _freeze_one(value: Any) -> list[Any]:
    """Freeze `value` itself, and return the values that it holds. Refuses what cannot be frozen."""
    if type(value) is tuple or type(value) is FrozenSet:
        nodes.pop(id(value), None)
        return list(value)
    if isinstance(value, dict):
        Frozen(value)
        return [*value, *value.values(), getattr(value, "default_factory", None)]
    if isinstance(value, list | deque | Weighed):
        Frozen(value)
        return list(value._kept_alive() if isinstance(value, Weighed) else value)
    if isinstance(value, Record):
        value._vm_up = FROZEN
        return [type(value), *(getattr(value, field.slot) for field in value._vm_fields.values())]
    if isinstance(value, RecordType):
        beneath = reachable(value)  # reads the annotations now, so that no later call pays for being the first
        value._vm_recursive = value in beneath
        members = [
            member for name, member in vars(value).items() if name not in value._vm_declared and _is_programs_name(name)
        ]
        return [*members, *beneath, *(base for base in value.__bases__ if isinstance(base, RecordType))]
    if isinstance(value, FunctionType):
        module = value.__globals__.get("_vm_module")
        if module is None:
            return []
        if not module.compiled.nonlocals.isdisjoint(value.__code__.co_freevars):
            raise Misuse("a closure that uses nonlocal would keep state outside World", "keep the value in World")
        return captured_values(value)
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, BuiltinFunctionType):
        return [value.__self__] if isinstance(value.__self__, list | dict | deque) else []
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, Hint):
        return [value._field]
    if isinstance(value, Field):
        return [value._factory] if type(value._default) is object else [value._factory, value._default]
    if isinstance(value, type | range | Exposed) or value is Ellipsis:
        return []
    raise Misuse(f"a {kind_of(value)} cannot be kept at module level", "make a list of it, or build it in a function")


def _is_programs_name(name: str) -> bool:
    return not name.startswith(("__", "_vm"))
