"""Tells when a call may have changed who exists, since asking @agents after each one would cost O(agents)."""

from collections.abc import Iterable
from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.containers import Container
from worldcode_vm.state.records import RecordType, secret_slot

from ...protocol.descriptions import ShapeDescription
from ..program import Program
from .reads import RosterReads

_NUMBERS = (int, float)


class RosterWatch:
    """Picks out the writes that can change what @agents gives."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.slots = frozenset[str]()  # of the fields that @agents reads
        self._counted = self._computed = frozenset[str]()
        self._nested = False
        self._thresholds: set[float] = set()
        self._rivals: dict[str, set[str]] = {}
        if (agents := program.first("agents")) is None:
            return
        reads = RosterReads(program, agents.name)
        self.slots, self._counted, self._computed = map(_with_slots, (reads.fields, reads.counted, reads.computed))
        self._thresholds = reads.thresholds
        self._rivals = {slot: rivals for name, rivals in reads.rivals.items() for slot in _with_slots({name})}
        declared = [(name, field["shape"]) for record in program.schema.values() for name, field in record.items()]
        self._nested = any(name in reads.fields and _levels(shape) > 1 for name, shape in declared)

    def is_touched_since(self, mark: int) -> bool:
        """Whether the journal's entries from `mark` on may have changed the roster."""
        slots = self.slots
        moved: dict[int, str] = {}  # by Record, its field that has rivals and has been written
        for node, key, old in journal.entries[mark:]:
            if type(type(node)) is RecordType:
                if key not in slots or (new := getattr(node, key)) is old:
                    continue
                if key in self._computed or _crosses(old, new, self._thresholds):
                    return True
                if key in self._rivals:
                    have_both_moved = moved.setdefault(id(node), key) != key  # so they may have passed each other
                    if have_both_moved or _crosses(old, new, _values(node, self._rivals[key])):
                        return True
            else:
                slot = _field_of(node) if self._nested else node._vm_key
                if slot not in slots:
                    continue
                if slot not in self._counted and isinstance(node._vm_up, Container):
                    continue  # @agents takes only the keys of the dict above, as of a network's nodes
                if type(old) not in _NUMBERS or slot in self._computed:
                    return True
                if slot in self._counted and _crosses(old, _item(node, key), self._thresholds):
                    return True
        return False


def _crosses(old: Any, new: Any, thresholds: Iterable[Any]) -> bool:
    """Whether a comparison with one of `thresholds` may tell `new` from `old`."""
    if type(old) not in _NUMBERS or type(new) not in _NUMBERS:
        return True
    for threshold in thresholds:  # this runs for each write, and a generator is slower
        if (
            type(threshold) not in _NUMBERS
            or (old < threshold) != (new < threshold)
            or (old > threshold) != (new > threshold)
        ):
            return True
    return False


def _values(record: Any, names: set[str]) -> list[Any]:
    """The values of those of the named fields that `record` has."""
    fields = record._vm_fields
    return [getattr(record, fields[name].slot) for name in names if name in fields]


def _with_slots(fields: set[str]) -> frozenset[str]:
    """The names under which the journal may log these fields, as a secret has a slot of another name."""
    return frozenset(fields | set(map(secret_slot, fields)))


def _item(node: Any, key: Any) -> Any:
    """What a container holds under `key` now, or None."""
    try:
        return node.data[key]
    except LookupError:  # the same call went on to remove it
        return None


def _levels(shape: ShapeDescription) -> int:
    """How deep containers nest in a described shape."""
    is_container = shape["kind"] in ("dict", "list", "set", "tuple")
    below = max(map(_levels, shape.get("inner", ())), default=0)
    return below + 1 if is_container else below


def _field_of(node: Any) -> Any:
    """The slot of the nearest Record's field that holds this container, at any depth."""
    while isinstance(node._vm_up, Container):
        node = node._vm_up
    return node._vm_key
