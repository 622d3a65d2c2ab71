"""From the shapes that a worker describes to codecs."""

import math
from collections.abc import Sequence
from typing import Any

from ...protocol.descriptions import SpaceShape
from ...protocol.paths import ABSENT
from .codecs import LONGEST_TEXT, Choice, Codec, Json, Number, Text
from .composites import Fields, Many, Maybe, Row, Table

_MOST_CHOICES = 1_024
_WIDEST = 2**62  # Gymnasium adds to a bound when it samples


def _whole(bounds: dict[str, Any]) -> Codec:
    lows = [math.ceil(bounds["ge"])] if "ge" in bounds else []
    lows += [math.floor(bounds["gt"]) + 1] if "gt" in bounds else []
    highs = [math.floor(bounds["le"])] if "le" in bounds else []
    highs += [math.ceil(bounds["lt"]) - 1] if "lt" in bounds else []
    low, high, step = max(lows, default=-math.inf), min(highs, default=math.inf), bounds.get("multiple_of", 1)
    low, high = low if abs(low) <= _WIDEST else -math.inf, high if abs(high) <= _WIDEST else math.inf
    if type(step) is int and step > 0 and (high - low) / step < _MOST_CHOICES:
        values = range(int(low) + -int(low) % step, int(high) + 1, step)
        return Choice(values, values.start if step == 1 else 0) if values else Json()
    return Number(True, low, high)


def _real(bounds: dict[str, Any]) -> Codec:
    low = max(bounds.get("ge", -math.inf), math.nextafter(bounds["gt"], math.inf) if "gt" in bounds else -math.inf)
    high = min(bounds.get("le", math.inf), math.nextafter(bounds["lt"], -math.inf) if "lt" in bounds else math.inf)
    return Number(False, low, high) if low <= high else Json()


def _either(kind: str, inner: list[Codec]) -> Codec:
    if any(codec.values is None for codec in inner):
        return Maybe(inner[0], None) if kind == "optional" else Json()
    values = [None] * (kind == "optional") + [value for codec in inner for value in codec.values or ()]
    return Choice(list({(type(value), value): value for value in values}.values()))


def codec_for(shape: SpaceShape, names: Sequence[str] = ()) -> Codec:
    """With `names`, an `Agent` is a choice among them."""
    kind, bounds = shape["kind"], shape.get("bounds", {})
    inner = [codec_for(part, names) for part in shape.get("inner", ())]
    shortest = bounds.get("min_length", 0)
    match kind:
        case "bool" | "choice":
            return Choice(shape.get("values", [False, True]))
        case "int":
            return _whole(bounds)
        case "float":
            return _real(bounds)
        case "str" if names and "agent" in shape.get("marks", ()):
            return Choice(names)
        case "str":
            return Text(shortest, max(shortest, bounds.get("max_length", LONGEST_TEXT)))
        case "optional" | "union":
            return _either(kind, inner)
        case "secret":
            return Maybe(inner[0], ABSENT)
        case "fields":
            return Fields({name: codec_for(part, names) for name, part in shape["fields"].items()})
        case "tuple" if not shape["repeats"]:
            return Row(inner)
        case "list" | "tuple" | "set" if 0 < shortest == bounds.get("max_length") and shortest <= _MOST_CHOICES:
            return Row([codec_for(shape["inner"][0], names) for _ in range(shortest)])
        case "list" | "tuple" | "set":
            return Many(inner[0])
        case "dict":
            key = shape["inner"][0]
            return Table(inner[0], inner[1], key["kind"] == "int" or type(key.get("values", [""])[0]) is int)
    return Json()
