"""Shapes: the types that state and arguments may have. Each checks, adopts, encodes and decodes its values."""

import copy
import json
import math
import operator
from collections.abc import Iterator
from typing import Any, Self

from .. import meter
from ..characters import literal
from ..errors import Mismatch, NearMismatch
from ..keys import key_text, parse_key
from ..shape_descriptions import ShapeDescription
from .journal import Node, node_of, unlink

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
    """The name of a value's type, for a message."""
    return "None" if value is None else type(value).__name__


def _is_member(value: Any) -> bool:
    """Whether `value` is an Enum's member that is also an int or a str."""
    return isinstance(value, (int, str)) and hasattr(value, "_vm_label")


def as_stored(text: str) -> str:
    """`text` as JSON gives it back. Inputs can bring lone surrogates, and two that meet become one character."""
    return text if text.isascii() else str(json.loads(json.dumps(text)))


class Shape:
    """A declared type, such as `list[int]`, as an object that checks and converts values of that type."""

    kind = ""
    name = ""
    allowed_bounds: tuple[str, ...] = ()
    mutable = False  # a value of this shape may have a node
    can_be_key = False  # of a dict. Its values must be hashable, and `dump` must tell any two apart
    dumps_as_text = False  # `dump` gives only a str, which then needs no quotes as a key
    bounds: dict[str, float] = {}
    marks: frozenset[str] = frozenset()  # labels such as "secret", given by annotations
    description = ""
    seal: str | None = None  # the only module that may change such a container

    def copy_with(self, **changes: Any) -> Self:
        """A copy with some attributes changed. Shapes are shared, so none is changed in place."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def bounded(self, bounds: dict[str, float]) -> "Shape":
        """This shape with the bounds of a `Field` added, or an Unstorable if one of them does not apply."""
        for bound in bounds:
            if bound not in self.allowed_bounds:
                return Unstorable(self.name, f"{bound} does not apply to {self.name}")
        return self.copy_with(bounds={**self.bounds, **bounds})

    def sealed(self, module: str) -> "Shape":
        """This shape, with every container in it changeable only by `module`."""
        return self

    def required(self) -> "Shape":
        """This shape without its `| None`."""
        return self

    def inner(self) -> list["Shape"]:
        """The shapes directly within this one."""
        return []

    def walk(self) -> Iterator["Shape"]:
        """This shape and those in it, stopping at Records."""
        yield self
        for shape in self.inner():
            yield from shape.walk()

    def check(self, value: Any) -> None:
        """Raise Mismatch unless `value` fits. Changes nothing."""
        raise NotImplementedError

    def converted(self, value: Any) -> Any:
        """`value`, with each part that would raise NearMismatch changed to its declared type.

        A container that is not stored or frozen is changed in place, as it keeps its identity when it is stored.
        """
        return value

    def fitted(self, value: Any) -> Any:
        """What to store for a value whose check has raised NearMismatch. Raises Mismatch if that does not fit."""
        value = self.converted(value)
        self.check(value)
        return value

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        """Adopt a checked value, or a copy if it is frozen, and return what to store."""
        return value

    def detach(self, value: Any, parent: Node, key: Any) -> None:
        """Undo `attach`: `parent` no longer holds `value` under `key`."""
        node = node_of(value)
        if node is not None:
            unlink(node, parent, key)

    def dump(self, value: Any) -> Any:
        """`value` as JSON data, secrets included."""
        return value

    def build(self, plain: Any) -> Any:
        """The inverse of `dump`. The result still needs `check`."""
        return plain

    def dump_key(self, key: Any) -> str:
        """The text that stands for `key` in JSON and in paths."""
        return key_text(self.dump(key))

    def build_key(self, text: str) -> Any:
        """The inverse of `dump_key`. Raises Mismatch unless the text is that of a key which fits."""
        try:
            plain = text if self.dumps_as_text else parse_key(text)
        except ValueError:
            raise Mismatch(f"must be {self.name}, written as in Python, not {literal(text[:60])}") from None
        key = self.build(plain)
        self.check(key)
        return key

    def describe(self) -> ShapeDescription:
        """This shape as JSON data. A Record is described by its name alone."""
        described: ShapeDescription = {"kind": self.kind, "name": self.name}
        if self.bounds:
            described["bounds"] = self.bounds
        if self.marks:
            described["marks"] = sorted(self.marks)
        if self.description:
            described["description"] = self.description
        if inner := self.inner():
            described["inner"] = [shape.describe() for shape in inner]
        return described

    def check_length(self, length: int) -> None:
        low, high = self.bounds.get("min_length", 0), self.bounds.get("max_length", length)
        if not low <= length <= high:
            limit = f"at least {low}" if length < low else f"at most {high}"
            raise Mismatch(f"must have a length of {limit}, not {length}")

    def wrong(self, value: Any, hint: str = "") -> Mismatch:
        """The error for a value of another type."""
        return Mismatch(f"must be {self.name}, not {kind_of(value)}", hint)


class Unstorable(Shape):
    """An annotation that is fine on a helper, but cannot describe stored data."""

    kind = "unfit"

    def __init__(self, name: str, why: str = "") -> None:
        self.name = name
        self.why = why or f"{name} cannot be stored"

    def bounded(self, bounds: dict[str, float]) -> Shape:
        return self

    def check(self, value: Any) -> None:
        raise Mismatch(f"does not fit, as {self.why}")


class Scalar(Shape):
    """None, bool, int, float or str."""

    def __init__(self, exact: type) -> None:
        self.kind = self.name = "None" if exact is type(None) else exact.__name__
        # An int in a float field stays an int, as it would in plain Python.
        self.types = (float, int) if exact is float else (exact,)
        self.can_be_key, self.dumps_as_text = exact in (str, int), exact is str
        self.allowed_bounds = LENGTH_BOUNDS if exact is str else NUMBER_BOUNDS if exact in (int, float) else ()

    def check(self, value: Any) -> None:
        kind = type(value)
        if kind not in self.types:
            rounding = self.kind == "int" and kind in (float, bool)
            if _is_member(value) and isinstance(value, self.types):
                raise NearMismatch(f"must be {self.name}, not {kind_of(value)}", "use its .value")
            raise self.wrong(value, "use //, round() or int()" if rounding else "")
        if kind is int:
            if value.bit_length() > meter.limits.integer_bits:
                raise Mismatch(f"is over the limit integer_bits = {meter.limits.integer_bits:,}")
        elif kind is str:
            if len(value) >= meter.CHARS:
                meter.charge(len(value) // meter.CHARS)
            if not value.isascii() and as_stored(value) != value:
                raise Mismatch("must not have the two halves of a surrogate pair side by side")
            if self.bounds:
                self.check_length(len(value))
            return
        elif kind is float and not math.isfinite(value):
            raise Mismatch(f"must be finite, not {value}")
        if self.bounds:
            for bound, limit in self.bounds.items():
                holds, words = _COMPARISONS[bound]
                if not holds(value, limit):
                    raise Mismatch(f"must be {words} {limit}, not {value}")

    def converted(self, value: Any) -> Any:
        return vars(value)["_value_"] if _is_member(value) and isinstance(value, self.types) else value


class Choice(Shape):
    """`Literal[...]`: one of a few listed values."""

    kind = "choice"

    def __init__(self, values: tuple[Any, ...]) -> None:
        self.values = values
        self._typed = {(type(value), value) for value in values}
        kinds = set(map(type, values))
        self.can_be_key, self.dumps_as_text = kinds in ({str}, {int}), kinds == {str}
        self.name = f"Literal[{', '.join(map(literal, values))}]"

    def check(self, value: Any) -> None:
        if type(value) not in (str, int, bool, type(None)) or (type(value), value) not in self._typed:
            meter.charge(len(self.values))
            if self.converted(value) is not value:
                raise NearMismatch(f"must be {self.name}, not {kind_of(value)}", "use its .value")
            shown = repr(value)[:60] if type(value) is int else kind_of(value)
            if type(value) is str:
                shown = literal(value[:60])
            raise Mismatch(f"must be one of {', '.join(map(literal, self.values))}, not {shown}")

    def converted(self, value: Any) -> Any:
        is_listed = _is_member(value) and (type(value._value_), value._value_) in self._typed
        return value._value_ if is_listed and type(self) is Choice else value

    def describe(self) -> ShapeDescription:
        return {**super().describe(), "values": list(self.values)}


class OneOf(Shape):
    """A union of scalars, which JSON tells apart without a tag."""

    kind = "union"

    def __init__(self, options: list[Shape]) -> None:
        self.options = options
        self.name = " | ".join(option.name for option in options)

    def bounded(self, bounds: dict[str, float]) -> Shape:
        return self.copy_with(options=[option.bounded(bounds) for option in self.options])

    def inner(self) -> list[Shape]:
        return self.options

    def check(self, value: Any) -> None:
        closest = self.wrong(value)
        for option in self.options:
            try:
                return option.check(value)
            except Mismatch as error:
                if type(value) in getattr(option, "types", ()) or type(error) is NearMismatch:
                    closest = error
        raise closest

    def converted(self, value: Any) -> Any:
        for option in self.options:
            value = option.converted(value)
        return value


class Maybe(Shape):
    """`X | None`."""

    kind = "optional"

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.name = f"{item.name} | None"
        self.mutable = item.mutable

    def bounded(self, bounds: dict[str, float]) -> Shape:
        return self.copy_with(item=self.item.bounded(bounds))

    def sealed(self, module: str) -> Shape:
        return self.copy_with(item=self.item.sealed(module))

    def required(self) -> Shape:
        return self.item

    def inner(self) -> list[Shape]:
        return [self.item]

    def check(self, value: Any) -> None:
        if value is not None:
            self.item.check(value)

    def converted(self, value: Any) -> Any:
        return self.item.converted(value)

    def attach(self, value: Any, parent: Node, key: Any) -> Any:
        return None if value is None else self.item.attach(value, parent, key)

    def dump(self, value: Any) -> Any:
        return None if value is None else self.item.dump(value)

    def build(self, plain: Any) -> Any:
        return None if plain is None else self.item.build(plain)
