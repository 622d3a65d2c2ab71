"""Copies of values as plain data: `Exporter` for what leaves the VM, `pack` and `unpack` for what comes back."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from . import meter
from .characters import literal
from .errors import Misuse
from .key_order import disordered, restore
from .keys import key_text
from .runtime.dictviews import DictView
from .state.data_classes import NO_DEFAULT, SEEN, blank, is_instance, put
from .state.enums import Enum, EnumType
from .state.named_tuples import NamedTuple, NamedTupleType, as_dict
from .state.records import RecordType
from .state.sets import AnySet, FrozenSet, Set
from .state.shapes import Scalar, Shape, as_stored, kind_of

SecretFilter = Callable[[Any, str], bool]  # given a Record and a secret field, whether to include it

_LOW, _HIGH = -(10**9), 10**9
_SEQUENCES = (list, tuple, AnySet, DictView, deque, range)


class Exporter:
    """Copies a value within a size limit. Records become dicts, without the secrets that `shown` denies.

    With `strict`, the result is just what a round trip through JSON gives; else tuples and int keys stay.
    Other keys become their text, unless the copy is `for_program`, and so never has to be JSON.
    An Enum's member becomes its label, and a named tuple a tuple, unless the copy `keeps_classes`.
    With both of these, a dataclass stays one too.
    """

    __slots__ = ("for_program", "keeps_classes", "keeps_sets", "limit", "met_members", "room", "shown", "strict")

    def __init__(
        self, limit: str, shown: SecretFilter, strict: bool, for_program: bool = False, keeps_classes: bool = False
    ) -> None:
        self.keeps_classes = keeps_classes
        self.met_members = self.keeps_sets = False
        self.limit, self.shown, self.strict, self.for_program = limit, shown, strict, for_program
        self.room = 0

    def copy(self, value: Any) -> Any:
        """The copy. Calling this is quicker than calling the exporter."""
        limits = meter.limits
        self.room = getattr(limits, self.limit)
        copied = self._copy(value, limits.state_depth + 8)
        if self.room < 0:
            self._overflow()
        return copied

    __call__ = copy

    def _overflow(self, depth: int = 1) -> None:
        """Halt the call: the value is nested too deeply if `depth` is 0, and else too large."""
        if not depth:
            meter.exceed("state_depth", "the nesting of this value")
        meter.exceed(self.limit, "the size of this value")

    def _copy(self, value: Any, depth: int) -> Any:
        """Copy `value`, and take its size from `room`.

        Every view passes through here, so dicts and Records come first, and small ints in them make no call.
        """
        kind = type(value)
        if kind is not dict:
            if type(kind) is RecordType:
                return (kind._vm_copier or _make_copier(kind))(self, value, depth)
            if not isinstance(value, dict):
                return self._copy_other(value, depth)
        self.room -= 8 + 8 * len(value)
        if self.room < 0 or not depth:
            self._overflow(depth)
        if disordered:
            restore(value)
        copied = {}
        for key, item in value.items():
            if type(key) is str:
                self.room -= len(key)
                if self.strict:
                    key = as_stored(key)
            else:
                key = self._other_key(key, value, depth - 1)
                if key in copied:  # as (range(2),) and ((0, 1),) would be
                    raise Misuse(f"two keys would both be {key} in JSON")
            kind = type(item)
            if (kind is int and _LOW < item < _HIGH) or kind is bool or item is None:
                copied[key] = item
            elif kind is str and not self.strict:
                self.room -= len(item)
                copied[key] = item
            elif type(kind) is RecordType:
                copied[key] = (kind._vm_copier or _make_copier(kind))(self, item, depth - 1)
            else:
                copied[key] = self._copy(item, depth - 1)
        return copied

    def _copy_instance(self, value: Any, depth: int) -> Any:
        """A dataclass as itself, without the secrets that are denied. Its methods need its sets to stay sets."""
        instance = blank(type(value))
        instance._vm_key = SEEN
        kept_sets, self.keeps_sets = self.keeps_sets, True
        try:
            for name, slot, secret in value._vm_layout:
                if not secret or self.shown(value, name):
                    put(instance, name, self._copy(getattr(value, slot), depth - 1))
        finally:
            self.keeps_sets = kept_sets
        return instance

    def _copy_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            self.room -= len(value)
            if self.strict:
                return as_stored(value)
        elif kind is int:
            self.room -= value.bit_length() // 64 * 20
        elif kind is float:
            if not math.isfinite(value):
                raise Misuse(f"{value} is not plain data", "use None for a number that is missing")
        elif isinstance(value, _SEQUENCES):
            self.room -= 8 + 8 * (meter.span(value) if kind is range else len(value))
            if self.room < 0 or not depth:
                self._overflow(depth)
            items = [
                item if type(item) is int and _LOW < item < _HIGH else self._copy(item, depth - 1) for item in value
            ]
            if self.keeps_sets and isinstance(value, AnySet):
                return kind(map(self._kept_key, value))
            if self.strict or not isinstance(value, tuple):
                return items
            return tuple.__new__(kind if self.keeps_classes else tuple, items)
        elif isinstance(value, Enum):
            self.room -= len(value._vm_label)
            self.met_members = True
            return value if self.keeps_classes else value._vm_label
        elif kind is not bool and value is not None:
            raise Misuse(f"a {kind_of(value)} is not plain data", "use numbers, text, lists, dicts and Records")
        return value

    def _other_key(self, key: Any, within: dict[Any, Any], depth: int) -> Any:
        """The key to export for a key of `within` that is not a str."""
        if type(key) is int:
            text = str(key)
        elif isinstance(key, (tuple, Enum)) or is_instance(key):
            keeps_classes, self.keeps_classes = self.keeps_classes, False
            try:
                text = key_text(self._copy(key, depth))
            finally:
                self.keeps_classes = keeps_classes
        else:
            raise Misuse(f"a dict key must be str, int, an Enum or a tuple here, not {kind_of(key)}", "use str(key)")
        if text in within and text != key:  # a StrEnum's member is its text
            raise Misuse(f"the keys {text} and {literal(text)} would be one key in JSON")
        if self.for_program and type(key) is not int:
            return self._kept_key(key)
        return key if type(key) is int and not self.strict else text

    def _kept_key(self, key: Any) -> Any:
        """A copy of a key that is still hashable. Without its class, a dataclass is the tuple of its fields."""
        if isinstance(key, tuple):
            return tuple.__new__(type(key) if self.keeps_classes else tuple, map(self._kept_key, key))
        if not is_instance(key):
            return self._copy(key, meter.limits.state_depth)
        fields = {name: self._kept_key(getattr(key, name)) for name in key._vm_declared}
        return _instance(type(key), fields) if self.keeps_classes else tuple(fields.values())


def _needs_copying(shape: Shape | None, item: str) -> str:
    """Source for a test that fails the usual values, which are their own copies and add no size.

    `shape` is what the `item` is known to fit, if anything.
    """
    if type(shape) is Scalar and shape.kind == "bool":
        return "False"
    if type(shape) is Scalar and shape.kind == "int":
        return f"not {_LOW} < {item} < {_HIGH}"
    is_small_int = f"type({item}) is int and {_LOW} < {item} < {_HIGH}"
    return f"not ({is_small_int} or type({item}) is float and {item} - {item} == 0.0 or {item} is None)"


def _make_copier(record: Any) -> Callable[[Exporter, Any, int], Any]:
    """Write the function that copies a Record of this class, and keep it on the class. It has no loop over fields."""
    lines = [
        "def copy(exporter, value, depth):",
        f"    exporter.room = room = exporter.room - {16 * len(record._vm_layout)}",
        "    if room < 0 or not depth: exporter._overflow(depth)",
    ]
    if record._vm_dataclass is not None:
        lines.append(
            "    if exporter.keeps_classes and exporter.for_program: return exporter._copy_instance(value, depth)"
        )
    shown = (f"{name!r}: {'None' if secret else f'value.{slot}'}" for name, slot, secret in record._vm_layout)
    lines.append(f"    copied = {{{', '.join(shown)}}}")
    for name, slot, secret in record._vm_layout:
        item = f"value.{slot}"
        # A dataclass's fields are checked only once it is stored.
        test = _needs_copying(record._vm_fields[name].shape if record._vm_dataclass is None else None, item)
        copy = f"exporter._copy({item}, depth - 1)"
        if secret:
            lines.append(f"    if exporter.shown(value, {name!r}): copied[{name!r}] = {copy} if {test} else {item}")
            lines.append(f"    else: del copied[{name!r}]")
        else:
            lines.append(f"    if {test}: copied[{name!r}] = {copy}")
    scope: dict[str, Any] = {}
    exec("\n".join([*lines, "    return copied"]), scope)
    copier: Callable[[Exporter, Any, int], Any] = scope["copy"]
    record._vm_copier = copier
    return copier


def _instance(record: Any, fields: dict[str, Any]) -> Any:
    """A dataclass with these fields, made without running its `__post_init__` again."""
    instance = blank(record)
    for name, item in fields.items():
        put(instance, name, item)
    return instance


def take_out_members(copied: Any) -> list[list[Any]]:
    """Put labels in place of the members in a strict copy that kept them. Gives each one's class, then its path."""
    places = []
    queue: list[tuple[Any, list[Any]]] = [(copied, [])]
    for holder, path in queue:
        for step, item in list(holder.items() if type(holder) is dict else enumerate(holder)):
            if isinstance(item, Enum):
                meter.charge(len(path))
                holder[step] = item._vm_label
                places.append([type(item).__name__, *path, step])
            elif type(item) in (dict, list):
                queue.append((item, [*path, step]))
    return places


def put_back_members(copied: Any, places: list[list[Any]], classes: Mapping[str, Any]) -> None:
    """The inverse of `take_out_members`. `classes` has the program's, by name."""
    for enum, *path, last in places:
        holder = copied
        for step in path:
            holder = holder[step]
        holder[last] = _unpacked_member(classes.get(enum), holder[last])


_TAGS: dict[type, str] = {list: "list", tuple: "tuple", Set: "set", FrozenSet: "frozenset"}
_MAKERS = {tag: kind for kind, tag in _TAGS.items()}


def pack(value: Any, seen: set[int] | None = None, depth: int = 0) -> Any:
    """Untyped data as JSON data, from which `unpack` gives back the very same types."""
    kind = type(value)
    if kind in (int, bool) or value is None or (kind is float and math.isfinite(value)):
        return value
    if kind is str:
        meter.charge(len(value) // meter.CHARS)
        return value
    if isinstance(value, Enum):
        return ["member", kind.__name__, pack(value._vm_label)]
    has_fields = isinstance(value, NamedTuple) or is_instance(value)
    if kind is not dict and kind not in _TAGS and not has_fields:
        what = value if kind is float else f"a {kind_of(value)}"
        raise Misuse(f"{what} cannot be kept", "keep numbers, text, plain containers, Enums and dataclasses")
    if depth > meter.limits.state_depth:
        meter.exceed("state_depth", "the nesting of this value")
    meter.charge(1 + len(value._vm_declared if is_instance(value) else value))
    seen = set() if seen is None else seen
    if kind in (list, dict, Set) or (is_instance(value) and not value._vm_dataclass.frozen):
        if id(value) in seen:
            raise Misuse(f"one {kind_of(value)} is kept in two places", "copy it")
        seen.add(id(value))
    if has_fields:
        fields = {name: getattr(value, name) for name in value._vm_declared} if is_instance(value) else as_dict(value)
        return ["instance", kind.__name__, {name: pack(item, seen, depth + 1) for name, item in fields.items()}]
    if kind is not dict:
        return [_TAGS[kind], *(pack(item, seen, depth + 1) for item in value)]
    if all(type(key) is str for key in value):
        return {pack(key): pack(item, seen, depth + 1) for key, item in value.items()}
    return ["dict", *(pack(part, seen, depth + 1) for pair in value.items() for part in pair)]


def unpack(packed: Any, classes: Mapping[str, Any]) -> Any:
    """The value that `pack` was given. `classes` has the program's, by name, which a patch may since have changed."""
    if type(packed) is dict:
        return {key: unpack(item, classes) for key, item in packed.items()}
    if type(packed) is not list:
        return packed
    items = [unpack(item, classes) for item in packed[1:]]
    if packed[0] == "member":
        return _unpacked_member(classes.get(items[0]), items[1])
    if packed[0] == "instance":
        return _unpacked_instance(items[0], classes.get(items[0]), items[1])
    return dict(zip(items[::2], items[1::2], strict=True)) if packed[0] == "dict" else _MAKERS[packed[0]](items)


def _unpacked_member(enum: Any, label: str) -> Any:
    """The member with this label. One that a patch has removed stays its label."""
    return enum._vm_by_label.get(label, label) if isinstance(enum, EnumType) else label


def _unpacked_instance(name: str, kind: Any, kept: dict[str, Any]) -> Any:
    """A named tuple or a dataclass. A field that a patch has added takes its default."""
    if isinstance(kind, NamedTupleType) and (fields := kind._field_defaults | kept).keys() >= set(kind._fields):
        return kind(*(fields[field] for field in kind._fields))
    if isinstance(kind, RecordType) and kind._vm_dataclass:
        options = kind._vm_dataclass.parameters
        fields = {field: kept[field] if field in kept else _default(options[field]) for field in kind._vm_declared}
        if not any(item is NO_DEFAULT for item in fields.values()):
            return _instance(kind, fields)
    raise Misuse(f"a {name} was kept, which no longer fits its class", "keep the class, and give new fields defaults")


def _default(field: Any) -> Any:
    return field.default if field.default_factory is NO_DEFAULT else field.default_factory()
