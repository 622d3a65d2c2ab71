"""Places in the state as its types describe them, with all the items of one container counted as one place."""

from typing import Any

from worldcode_vm.state.journal import ROOT
from worldcode_vm.state.records import Record, RecordOf, reachable
from worldcode_vm.state.shapes import Shape

ITEM, KEY = "*", "<key>"


class Place:
    """Such as `people.*.cash`. One Record type in two fields makes two places, unless one lies beneath the other."""

    def __init__(self, shape: Shape, path: tuple[str, ...] = (), parent: "Place | None" = None) -> None:
        self.shape: Any = shape.required()
        self.path, self.parent = path, parent
        self._children: dict[str, Place] = {}

    @property
    def is_declared_agent(self) -> bool:
        options = self.shape.inner() if self.shape.kind == "union" else [self.shape]
        return any("agent" in option.marks for option in options)

    def lineage(self) -> list["Place"]:
        """The places from the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def fields(self) -> dict[str, Any]:
        return self.shape.record._vm_resolve_fields() if self.shape.kind == "record" else {}

    def fields_beneath(self) -> list[Any]:
        """The fields of every Record that can lie at or under this place."""
        held = [shape.record for shape in self.shape.walk() if isinstance(shape, RecordOf)]
        return [
            field for top in held for record in (top, *reachable(top)) for field in record._vm_resolve_fields().values()
        ]

    def items(self) -> list["Place"]:
        """The places of what a container holds. A tuple has one for each position."""
        if self.shape.kind == "tuple" and not self.shape.repeats:
            return [self.child(str(index)) for index in range(len(self.shape.inner()))]
        return [self.child(ITEM)] if self.shape.kind in ("dict", "list", "set", "tuple") else []

    def child(self, step: str) -> "Place":
        """`step` is a field's name, ITEM, KEY or a position in a tuple."""
        if step not in self._children:
            if self.shape.kind == "record":
                shape = self.fields()[step].shape.required()
            else:
                shape = self.shape.inner()[0 if step == KEY else -1 if step == ITEM else int(step)].required()
            # A Record that holds its own kind leads back to its first place, or there would be no end of them.
            above = self.lineage() if shape.kind == "record" else []
            same = [place for place in above if getattr(place.shape, "record", None) is shape.record]
            self._children[step] = same[0] if same else Place(shape, (*self.path, step), self)
        return self._children[step]

    def locate(self, node: Any) -> "Place | None":
        """The place of a live Record or container, where this is the World's place. None if it is not in the state."""
        steps: list[Any] = []
        while node._vm_up is not ROOT:
            if not hasattr(node._vm_up, "_vm_up") or len(steps) > 5_000:
                return None
            steps.append(node)
            node = node._vm_up
        place = self
        for node in reversed(steps):
            if isinstance(node._vm_up, Record) or not getattr(place.shape, "repeats", True):
                place = place.child(str(node._vm_key))
            else:
                place = place.child(ITEM)
        return place
