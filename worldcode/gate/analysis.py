"""One program, as the gate reads it: its pieces, its definitions and the fields of its state."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ..engine.programs import Loaded
from ..protocol.descriptions import Description, ShapeDescription
from ..protocol.outlines import Piece, Reach, reach
from ..protocol.requests.gate import GetOutline

WRITERS = ("action", "rule", "artifact")
_SCALARS = {"int", "float", "str", "bool", "choice", "union", "optional"}
_KINDS = {"def": "function", "value": "constant", "class": "record"}
_MOST_PATHS = 10_000  # Records that hold each other can be reached by very many paths


def _parts(shape: ShapeDescription) -> Iterator[ShapeDescription]:
    yield shape
    for inner in shape.get("inner", ()):
        yield from _parts(inner)


class Field(NamedTuple):
    record: str
    name: str
    shape: ShapeDescription
    default: Any

    @property
    def title(self) -> str:
        return f"{self.record}.{self.name}"

    @property
    def secret(self) -> bool:
        return "secret" in self.shape.get("marks", ())

    @property
    def bounds(self) -> list[Any]:
        return [part["bounds"] for part in _parts(self.shape) if "bounds" in part]

    @property
    def types(self) -> list[str]:
        return [part["name"] if part["kind"] == "record" else part["kind"] for part in _parts(self.shape)]

    @property
    def records(self) -> list[str]:
        return [part["name"] for part in _parts(self.shape) if part["kind"] == "record"]


def _fields_by_path(description: Description) -> dict[str, Field]:
    """By path in the state, so that renaming a Record hides nothing."""
    fields: dict[str, Field] = {}
    queue: list[tuple[str, list[str]]] = [("", [description["root"]])]
    for path, records in queue:
        for name, declared in description["records"][records[-1]].items():
            field = fields[path + name] = Field(records[-1], name, declared["shape"], declared.get("default", ...))
            for at, held in enumerate(field.records):
                if held not in records and len(queue) < _MOST_PATHS:
                    queue.append((f"{path}{name}.{'+' * at}", [*records, held]))
    return fields


class Anatomy:
    def __init__(self, loaded: Loaded) -> None:
        outline = loaded.send(GetOutline())
        self.pieces = outline.pieces
        self.protected = outline.protected
        self.tunables = outline.tunables
        self.owners = outline.owners  # by each secret's path, the dict whose key owns it, or ""
        self.definitions = {(found["role"], found["name"]): found for found in loaded.description["definitions"]}
        self.root: str = loaded.description["root"]
        self.fields = _fields_by_path(loaded.description)

    def named(self, *roles: str) -> list[str]:
        return [name for role, name in self.definitions if role in roles]

    def reach(self, roots: Iterable[str]) -> Reach:
        return reach(self.pieces, roots)

    def role_of(self, name: str) -> str:
        kind = self.pieces[name].kind
        plain = "method" if kind == "def" and "." in name else _KINDS.get(kind, kind)
        return next((role for role, found in self.definitions if found == name), plain)

    def classes(self) -> set[str]:
        return {name for name, piece in self.pieces.items() if piece.kind == "class"}

    def seers(self) -> list[str]:
        return [name for name in self.pieces if name.endswith(".visible_to")]

    def judges(self) -> list[str]:
        return [*self.named("invariant", "metric", "reward"), *self.seers()]

    def is_shared(self, field: Field) -> bool:
        """Whether another Record has a field of this name, so that `x.name = ...` could mean either."""
        declared = {name for name in self.pieces if name.endswith(f".{field.name}")}
        declared |= {other.title for other in self.fields.values() if other.name == field.name}
        return bool(declared - {field.title} - {f"{base}.{field.name}" for base in self.reach([field.record]).names})

    def surely_writes(self, code: Piece | Reach, field: Field) -> bool:
        if {field.title, f"{field.record}.*"} & {*code.makes}:
            return True
        return field.name in code.writes and not self.is_shared(field)

    def fixed(self) -> list[Field]:
        """Scalar fields that invariants read and only setup writes, such as the total that money must add up to.

        A field that holds the Record of one counts too, since a new Record there would replace it.
        """
        judged = self.reach(self.named("invariant")).reads
        fixed = {
            path: field
            for path, field in self.fields.items()
            if _SCALARS.issuperset(field.types) and judged & {field.name, "*"} and self._only_setup_writes(field)
        }
        holders = [
            field
            for path, field in self.fields.items()
            if field.shape["kind"] == "record"
            and any(below.startswith(f"{path}.") for below in fixed)
            and self._only_setup_writes(field)
        ]
        return list({field.title: field for field in [*fixed.values(), *holders]}.values())

    @cached_property
    def played(self) -> Reach:
        return self.reach(self.named(*WRITERS))

    def _only_setup_writes(self, field: Field) -> bool:
        if not any(name.endswith(f".{field.name}") for name in self.pieces):
            return False  # a standard part's own field, which its methods may write
        # The world is nearly always written by name, so a write to a shared name elsewhere is the other Record's.
        may_write = field.name in self.played.writes and field.record != self.root
        return not (may_write or self.surely_writes(self.played, field))
