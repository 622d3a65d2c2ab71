"""Shapes: the types that state and arguments may have. Each checks, adopts, encodes and decodes its values."""

import copy
import math
import operator
from collections.abc import Iterator
from typing import Any, Self

from .. import meter
from ..errors import Mismatch
from ..weights import weigh_whole
from .containers import DictNode, ListNode, SetNode, TupleNode, node_of
from .journal import FROZEN, Node, link, nodes, unlink
from .sets import Set

_COMPARISONS = {
    "ge": (operator.ge, "at least"),
    "gt": (operator.gt, "more than"),
    "le": (operator.le, "at most"),
    "lt": (operator.lt, "less than"),
    "multiple_of": (lambda value, step: value % step == 0, "a multiple of"),
}
NUMBER_BOUNDS = tuple(_COMPARISONS)
LENGTH_BOUNDS = ("min_length", "max_length")


def kind_of(value: Any) -> str:
    return "None" if value is None else type(value).__name__


class Shape:
    kind = ""
    name = ""
    allowed_bounds: tuple[str, ...] = ()
    mutable = False  # a value of this shape may have a node
    bounds: dict[str, Any] = {}
    marks: frozenset[str] = frozenset()  # labels such as "secret", given by annotations
    description = ""
    seal: str | None = None  # the only module that may change such a container

    def but(self, **changes: Any) -> Self:
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def bounded(self, bounds: dict[str, Any]) -> "Shape":
        for bound in bounds:
            if bound not in self.allowed_bounds:
                return Unfit(self.name, f"{bound} does not apply to {self.name}")
        return self.but(bounds={**self.bounds, **bounds})

    def sealed(self, module: str) -> "Shape":
        return self

    def required(self) -> "Shape":
        return self

    def inner(self) -> list["Shape"]:
        return []

    def walk(self) -> Iterator["Shape"]:
        """This shape and those in it, stopping at Records."""
        yield self
        for shape in self.inner():
            yield from shape.walk()

    def check(self, value: Any) -> None:
        """Raise Mismatch unless `value` fits. Changes nothing."""
        raise NotImplementedError

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        """Adopt a checked value, or a copy if it is frozen, and return what to store."""
        return value

    def detach(self, value: Any, parent: Node, key: Any) -> None:
        node = node_of(value)
        if node is not None:
            unlink(node, parent, key)

    def dump(self, value: Any) -> Any:
        """`value` as JSON data, secrets included."""
        return value

    def build(self, plain: Any) -> Any:
        """The inverse of `dump`. The result still needs `check`."""
        return plain

    def describe(self) -> dict[str, Any]:
        """This shape as JSON data. A Record is described by its name alone."""
        extras = {"bounds": self.bounds, "marks": sorted(self.marks), "description": self.description}
        inner = [shape.describe() for shape in self.inner()]
        return {"kind": self.kind, "name": self.name, **{k: v for k, v in {**extras, "inner": inner}.items() if v}}

    def check_length(self, length: int) -> None:
        low, high = self.bounds.get("min_length", 0), self.bounds.get("max_length", length)
        if not low <= length <= high:
            limit = f"at least {low}" if length < low else f"at most {high}"
            raise Mismatch(f"must have a length of {limit}, not {length}")

    def wrong(self, value: Any, hint: str = "") -> Mismatch:
        return Mismatch(f"must be {self.name}, not {kind_of(value)}", hint)


class Unfit(Shape):
    """An annotation that is fine on a helper, but cannot describe stored data."""

    kind = "unfit"

    def __init__(self, name: str, why: str = "") -> None:
        self.name = name
        self.why = why or f"{name} cannot be stored"

    def bounded(self, bounds: dict[str, Any]) -> Shape:
        return self


class Scalar(Shape):
    def __init__(self, exact: type) -> None:
        self.kind = self.name = "None" if exact is type(None) else exact.__name__
        # An int in a float field stays an int, as it would in plain Python.
        self.types = (float, int) if exact is float else (exact,)
        self.allowed_bounds = LENGTH_BOUNDS if exact is str else NUMBER_BOUNDS if exact in (int, float) else ()

    def check(self, value: Any) -> None:
        if type(value) not in self.types:
            rounding = self.kind == "int" and type(value) in (float, bool)
            raise self.wrong(value, "use //, round() or int()" if rounding else "")
        if type(value) is str:
            meter.charge(len(value) // meter.CHARS)
            if self.bounds:
                self.check_length(len(value))
            return
        if type(value) is float and not math.isfinite(value):
            raise Mismatch(f"must be finite, not {value}")
        if type(value) is int and value.bit_length() > meter.limits.integer_bits:
            raise Mismatch(f"is over the limit integer_bits = {meter.limits.integer_bits:,}")
        for bound, limit in self.bounds.items():
            holds, words = _COMPARISONS[bound]
            if not holds(value, limit):
                raise Mismatch(f"must be {words} {limit}, not {value}")


class Choice(Shape):
    kind = "choice"

    def __init__(self, values: tuple[Any, ...]) -> None:
        self.values = values
        self._typed = {(type(value), value) for value in values}
        self.name = f"Literal[{', '.join(map(repr, values))}]"

    def check(self, value: Any) -> None:
        if type(value) not in (str, int, bool, type(None)) or (type(value), value) not in self._typed:
            meter.charge(len(self.values))
            shown = (
                repr(value[:60]) if type(value) is str else repr(value)[:60] if type(value) is int else kind_of(value)
            )
            raise Mismatch(f"must be one of {', '.join(map(repr, self.values))}, not {shown}")

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "values": list(self.values)}


class OneOf(Shape):
    """A union of scalars, which JSON tells apart without a tag."""

    kind = "union"

    def __init__(self, options: list[Shape]) -> None:
        self.options = options
        self.name = " | ".join(option.name for option in options)

    def bounded(self, bounds: dict[str, Any]) -> Shape:
        return self.but(options=[option.bounded(bounds) for option in self.options])

    def inner(self) -> list[Shape]:
        return self.options

    def check(self, value: Any) -> None:
        closest = self.wrong(value)
        for option in self.options:
            try:
                return option.check(value)
            except Mismatch as error:
                if type(value) in getattr(option, "types", ()):
                    closest = error
        raise closest


class Maybe(Shape):
    kind = "optional"

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.name = f"{item.name} | None"
        self.mutable = item.mutable

    def bounded(self, bounds: dict[str, Any]) -> Shape:
        return self.but(item=self.item.bounded(bounds))

    def sealed(self, module: str) -> Shape:
        return self.but(item=self.item.sealed(module))

    def required(self) -> Shape:
        return self.item

    def inner(self) -> list[Shape]:
        return [self.item]

    def check(self, value: Any) -> None:
        if value is not None:
            self.item.check(value)

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        return None if value is None else self.item.attach(value, parent, key)

    def dump(self, value: Any) -> Any:
        return None if value is None else self.item.dump(value)

    def build(self, plain: Any) -> Any:
        return None if plain is None else self.item.build(plain)


class Collection(Shape):
    allowed_bounds = LENGTH_BOUNDS
    mutable = True
    python_type: Any
    item: Shape
    holds_nodes = False

    def sealed(self, module: str) -> Shape:
        return self.but(seal=module, item=self.item.sealed(module))

    def inner(self) -> list[Shape]:
        return [self.item]

    def check(self, value: Any) -> None:
        if type(value) is not self.python_type:
            convertible = isinstance(value, dict) == (self.kind == "dict") and hasattr(value, "__iter__")
            raise self.wrong(value, f"store {self.kind}(...)" if convertible and type(value) is not str else "")
        node = nodes.get(id(value))
        if node is None or node.shape is not self:
            self.check_length(len(value))
            meter.charge(len(value))
            self.check_items(value)

    def check_items(self, value: Any) -> None:
        for index, item in enumerate(value):
            try:
                self.at(index).check(item)
            except Mismatch as error:
                raise error.under(f"[{index}]") from None

    def at(self, index: int) -> Shape:
        return self.item

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        node = nodes.get(id(value))
        if node is not None and node._vm_up is FROZEN:
            value, node = self.build(self.dump(weigh_whole(value))), None
        if node is None:
            node = self.adopt(value)
        elif node._vm_up is None:
            node.reshape(self)
        link(node, parent, key)
        return value

    def adopt(self, value: Any) -> Node:
        raise NotImplementedError

    def dump(self, value: Any) -> Any:
        return [self.at(index).dump(item) for index, item in enumerate(value)]

    def build(self, plain: Any) -> Any:
        if type(plain) not in (list, tuple):
            return plain
        items = []
        for index, item in enumerate(plain):
            try:
                items.append(self.at(index).build(item))
            except Mismatch as error:
                raise error.under(f"[{index}]") from None
        return items


class ListOf(Collection):
    kind = "list"
    python_type = list

    def __init__(self, item: Shape) -> None:
        self.item, self.name, self.holds_nodes = item, f"list[{item.name}]", item.mutable

    def adopt(self, value: Any) -> Node:
        node = ListNode(value, value, self)
        if self.holds_nodes:
            value[:] = [self.item.attach(item, node, None) for item in value]
        return node

    def dump(self, value: Any) -> Any:
        return list(value if isinstance(self.item, Scalar) else map(self.item.dump, value))


class TupleOf(Collection):
    kind = "tuple"
    python_type = tuple

    def __init__(self, items: list[Shape], repeats: bool) -> None:
        self.items, self.repeats = items, repeats
        self.name = f"tuple[{', '.join(item.name for item in items)}{', ...' * repeats}]"
        self.mutable = self.holds_nodes = any(item.mutable for item in items)

    def sealed(self, module: str) -> Shape:
        return self.but(items=[item.sealed(module) for item in self.items])

    def inner(self) -> list[Shape]:
        return self.items

    def at(self, index: int) -> Shape:
        return self.items[min(index, len(self.items) - 1)]

    def check_length(self, length: int) -> None:
        if not self.repeats and length != len(self.items):
            raise Mismatch(f"must have {len(self.items)} items, not {length}")
        super().check_length(length)

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        if not self.mutable or not any(item is not None and self.at(i).mutable for i, item in enumerate(value)):
            return value
        node = nodes.get(id(value))
        if node is None:
            # A new tuple, since a frozen item is replaced by its copy. The items keep their identity.
            node = TupleNode(object(), (), self)
            del nodes[id(node.value)]
            value = node.value = node.data = tuple(self.at(i).attach(item, node, i) for i, item in enumerate(value))
            nodes[id(value)] = node
        elif node._vm_up is None:
            node.reshape(self)
        link(node, parent, key)
        return value

    def build(self, plain: Any) -> Any:
        return tuple(super().build(plain)) if type(plain) in (list, tuple) else plain

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "repeats": self.repeats}


class SetOf(Collection):
    kind = "set"
    python_type = Set

    def __init__(self, member: Shape) -> None:
        self.member, self.name = member, f"set[{member.name}]"
        self.item = Scalar(type(None))  # what the dict behind the set holds

    def inner(self) -> list[Shape]:
        return [self.member]

    def at(self, index: int) -> Shape:
        return self.member

    def check_key(self, key: Any) -> None:
        try:
            self.member.check(key)
        except Mismatch as error:
            raise error.under("[]") from None

    def adopt(self, value: Any) -> Node:
        return SetNode(value, value._data, self)

    def build(self, plain: Any) -> Any:
        items = super().build(plain)
        if type(items) is not list:
            return items
        self.check_items(items)
        return Set(items)


class DictOf(Collection):
    kind = "dict"
    python_type = dict

    def __init__(self, key: Shape, item: Shape) -> None:
        self.key, self.item, self.holds_nodes = key, item, item.mutable
        self.name = f"dict[{key.name}, {item.name}]"
        self.numbered = key.kind == "int" or (isinstance(key, Choice) and type(key.values[0]) is int)

    def inner(self) -> list[Shape]:
        return [self.key, self.item]

    def check_key(self, key: Any) -> None:
        try:
            self.key.check(key)
        except Mismatch as error:
            raise Mismatch(f"has a key that {error.reason}") from None

    def check_items(self, value: Any) -> None:
        for key, item in value.items():
            self.check_key(key)
            try:
                self.item.check(item)
            except Mismatch as error:
                raise error.under(f".{key}") from None

    def adopt(self, value: Any) -> Node:
        node = DictNode(value, value, self)
        if self.holds_nodes:
            for key, item in value.items():
                value[key] = self.item.attach(item, node, key)
        return node

    def dump(self, value: Any) -> Any:
        dump = self.item.dump
        return {str(key): dump(item) for key, item in value.items()}

    def build(self, plain: Any) -> Any:
        if type(plain) is not dict:
            return plain
        built = {}
        for key, item in plain.items():
            is_number = self.numbered and type(key) is str and key.isascii() and key.removeprefix("-").isdigit()
            try:
                built[int(key) if is_number else key] = self.item.build(item)
            except Mismatch as error:
                raise error.under(f".{key}") from None
        return built
