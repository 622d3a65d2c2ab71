"""Tells when a call may have changed who exists, since asking @agents after each one would cost O(agents)."""

from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.containers import DROP, SPLICE, Container
from worldcode_vm.state.records import RecordType, secret_slot

_NUMBERS = (int, float)


class RosterWatch:
    """Numbers change too often to count every time: one counts when it passes a constant that @agents names.

    What this misses, such as one field overtaking another, takes effect at the end of the tick.
    """

    def __init__(self, fields: set[str], constants: list[Any], schema: dict[str, Any]) -> None:
        """`fields` and `constants` are those that @agents can meet in the source."""
        declared = [(name, field["shape"]) for record in schema.values() for name, field in record.items()]
        if "*" in fields:
            fields = fields | {name for name, _ in declared}
        self.slots = frozenset(fields | set(map(secret_slot, fields)))
        self._nested = any(name in fields and _levels(shape) > 1 for name, shape in declared)
        named = {value for value in constants if type(value) in _NUMBERS}
        self._field_marks = named | {0}
        # `list(world.wealth)` reads a dict's keys alone, whatever happens to its numbers.
        self._item_marks = self._field_marks if named or fields & {"get", "items", "values"} else set()

    def touched_since(self, mark: int) -> bool:
        slots = self.slots
        for node, key, old in journal.entries[mark:]:
            if type(type(node)) is not RecordType:
                held = node._vm_key in slots or (self._nested and _field_of(node) in slots)
                if held and self._item_counts(node, key, old):
                    return True
            elif key in slots and self._field_counts(node, key, old):
                return True
        return False

    def _item_counts(self, node: Any, key: Any, old: Any) -> bool:
        if key is DROP or key is SPLICE or type(old) not in _NUMBERS:
            return True
        if not self._item_marks:
            return False
        try:
            return _passes(old, node.data[key], self._item_marks)
        except LookupError:  # the same call went on to remove it
            return True

    def _field_counts(self, record: Any, slot: str, old: Any) -> bool:
        new = getattr(record, slot)
        if type(old) in _NUMBERS and record._vm_up is not journal.ROOT:
            return _passes(old, new, self._field_marks)
        return new is not old


def _passes(old: float, new: Any, marks: set[float]) -> bool:
    return type(new) not in _NUMBERS or any((old < at) != (new < at) or (old > at) != (new > at) for at in marks)


def _levels(shape: dict[str, Any]) -> int:
    """How deep containers nest in a described shape."""
    own = shape["kind"] in ("dict", "list", "set", "tuple")
    return int(own + max(map(_levels, shape.get("inner", ())), default=0))


def _field_of(node: Any) -> Any:
    while isinstance(node._vm_up, Container):
        node = node._vm_up
    return node._vm_key
