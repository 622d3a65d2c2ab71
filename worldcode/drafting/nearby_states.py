"""Makes states that are near a real one and that the world's types allow, but that no run need ever reach."""

from random import Random
from typing import Any

from ..protocol.descriptions import Description, ShapeDescription

_DEEPEST = 6
_FAR = (10, 1_000, 10**6, 10**12)
_SEQUENCES = ("list", "set", "tuple")


class Variations:
    def __init__(self, description: Description, texts: list[str], numbers: list[Any]) -> None:
        """`texts` and `numbers` are those of the source, and the agents' names."""
        self._records = description["records"]
        self._root: ShapeDescription = {"kind": "record", "name": description["root"]}
        self._texts, self._numbers = [*texts, "", "nobody", "x" * 1000], [*numbers, 0, 1, -1]
        self._random, self._reads = Random(0), set[str]()

    def of(self, state: Any, reads: set[str]) -> Any:
        """With some of the fields named in `reads` changed. A change may still break a bound on length or step."""
        self._reads = reads
        return self._vary(state, self._root, self._random.choice((0.05, 0.2, 0.5)), 0)

    def _vary(self, value: Any, shape: ShapeDescription, chance: float, depth: int) -> Any:
        kind, inner, below = shape["kind"], shape.get("inner", []), depth + 1
        if kind == "record":
            fields = self._records[shape["name"]]
            # The world's source never names the fields of a standard part.
            wanted = fields if "*" in self._reads else (self._reads & fields.keys() or (fields if depth else ()))
            return {
                name: self._vary(part, fields[name]["shape"], chance, below) if name in wanted else part
                for name, part in value.items()
            }
        if self._random.random() < chance:
            return self._other(value, shape, depth)
        if kind == "dict":
            return {key: self._vary(part, inner[1], chance, below) for key, part in value.items()}
        if kind in _SEQUENCES:
            return [self._vary(part, inner[at % len(inner)], chance, below) for at, part in enumerate(value)]
        return self._vary(value, inner[0], chance, depth) if kind == "optional" and value is not None else value

    def _other(self, value: Any, shape: ShapeDescription, depth: int) -> Any:
        """Some other value than `value`, which is None where there is none to start from."""
        kind, inner, pick, below = shape["kind"], shape.get("inner", []), self._random.choice, depth + 1
        if kind == "record":
            fields = self._records[shape["name"]].items()
            return {name: self._other(None, field["shape"], below) for name, field in fields}
        if kind == "tuple" and not shape["repeats"]:
            return [self._other(None, part, below) for part in inner]
        if kind == "dict" or kind in _SEQUENCES:
            return self._resized(value, shape, below)
        if kind in ("optional", "union"):
            is_none = kind == "optional" and (depth > _DEEPEST or pick((True, False)))
            return None if is_none else self._other(None, pick(inner), below)
        if kind in ("int", "float"):
            return self._number(value or 0, shape)
        return pick({"bool": (True, False), "str": self._texts, "choice": shape.get("values", ())}.get(kind, (None,)))

    def _resized(self, value: Any, shape: ShapeDescription, depth: int) -> Any:
        pick, inner, is_dict = self._random.choice, shape["inner"], shape["kind"] == "dict"
        items = list((value or {}).items() if is_dict else value or ())
        items = pick((items, items, items[1:], items[::-1], []))
        counts = [int(number) + 1 for number in self._numbers if 0 <= number <= 1000 and depth <= 2]
        for at in range(0 if depth > _DEEPEST else pick((0, 1, 1, 2, pick(counts or [3])))):
            if is_dict:
                key = self._other(None, inner[0], depth)
                is_many = at > 1 and inner[0]["kind"] in ("str", "int")
                items.append((str(at if is_many else key), self._other(None, inner[1], depth + at // 2)))
            else:
                items += pick((items[-1:], [])) or [self._other(None, inner[0], depth + at // 2)]
        return dict(items) if is_dict else items

    def _number(self, value: float, shape: ShapeDescription) -> float:
        pick, bounds, cast = self._random.choice, shape.get("bounds", {}), int if shape["kind"] == "int" else float
        near = pick((value, pick(self._numbers), pick((*bounds.values(), 0)), pick(_FAR), -pick(_FAR)))
        number = cast(near + pick((-1, 0, 1)))
        return cast(min(max(number, bounds.get("ge", number)), bounds.get("le", number)))
