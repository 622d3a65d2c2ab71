"""Tells when a call may have changed who exists, since asking @agents after each one would cost O(agents)."""

from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.containers import Container
from worldcode_vm.state.records import RecordType, secret_slot

from ...protocol.descriptions import ShapeDescription
from ..program import Program
from ..secrets.ownership import Ownership
from .reads import RosterReads

_NUMBERS = (int, float)


class Change(Enum):
    """What must be done about writes that may have changed the roster."""

    CHECK_EACH = 1  # each agent is looked for on its own, when it next acts or is named
    ASK_AGAIN = 2  # the whole of @agents runs at once


class RosterWatch:
    """Picks out the writes that can change what @agents gives."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.slots = frozenset[str]()  # of the fields that @agents reads
        self._counted = self._computed = frozenset[str]()
        self._nested = self._has_gradual_changes = False
        self._thresholds: set[float] = set()
        self._rivals: dict[str, set[str]] = {}
        if (agents := program.first("agents")) is None:
            return
        reads = RosterReads(program, agents.name)
        self.slots, self._counted, self._computed = map(_with_slots, (reads.fields, reads.counted, reads.computed))
        self._thresholds = reads.thresholds
        self._rivals = {slot: rivals for name, rivals in reads.rivals.items() for slot in _with_slots({name})}
        declared = [(name, field["shape"]) for record in program.schema.values() for name, field in record.items()]
        self._has_gradual_changes = bool(reads.rivals) or any(
            name in reads.computed and _holds_numbers(shape) for name, shape in declared
        )
        self._nested = any(name in reads.fields and _levels(shape) > 1 for name, shape in declared)

    @cached_property
    def events_need_attendance(self) -> bool:
        """Whether an event's secrets may depend on who is present, while the roster is in doubt about that."""
        return not self._has_gradual_changes and self._program.attached(Ownership).emits_secrets

    def change_since(self, mark: int) -> Change | None:
        """What the journal's entries from `mark` on call for. None if the roster is surely as it was."""
        slots = self.slots
        change = None
        moved: dict[int, str] = {}  # by Record, its field that has rivals and has been written
        for node, key, old in journal.entries[mark:]:
            if type(type(node)) is RecordType:
                if key not in slots or (new := getattr(node, key)) is old:
                    continue
                slot = key
                is_decisive = _crosses(old, new, self._thresholds)
                if not is_decisive and key in self._rivals:
                    is_decisive = _crosses(old, new, _values(node, self._rivals[key]))
                    if moved.setdefault(id(node), key) != key:  # both have moved, so they may have passed each other
                        change = Change.CHECK_EACH
            else:
                slot = _field_of(node) if self._nested else node._vm_key
                if slot not in slots:
                    continue
                if slot not in self._counted and isinstance(node._vm_up, Container):
                    continue  # @agents takes only the keys of the dict above, as of a network's nodes
                if type(old) in _NUMBERS and slot not in self._counted:
                    continue
                is_decisive = type(old) not in _NUMBERS or _crosses(old, _item(node, key), self._thresholds)
            # Where an agent can leave by a change that is not decisive, the secrets in an event go by who was present
            # after the last decisive one. Histories depend on that, and it could not be found out later.
            if is_decisive and self._has_gradual_changes and self._program.attached(Ownership).emits_secrets:
                return Change.ASK_AGAIN
            if is_decisive or slot in self._computed:
                change = Change.CHECK_EACH
        return change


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


def _holds_numbers(shape: ShapeDescription) -> bool:
    """Whether a described shape is a number, or has numbers as its items. Those in Records do not count."""
    if shape["kind"] in ("int", "float") or int in map(type, shape.get("values", ())):
        return True
    inner = shape.get("inner", [])
    return any(map(_holds_numbers, inner[1:] if shape["kind"] == "dict" else inner))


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
