"""Describes a tick by its features, so that the search can tell when it has reached something new.

A feature is a branch with a rough count of its hits, a comparison with the rough gap between its sides, the rough size
of a value that was written, or two acts in which the same agent or id took part.
"""

from collections.abc import Collection, Hashable
from typing import Any

from worldcode_vm.probes import OUTCOMES
from worldcode_vm.state import journal
from worldcode_vm.state.containers import Container
from worldcode_vm.state.records import Record
from worldcode_vm.state.sets import AnySet

from ....protocol.inputs import WORLD_FILE, Act
from ...session import Session
from .corpus import History

FOCUS_WEIGHT = 8  # of a feature in the changed code, where any other has 1
_PAIR_WEIGHT = 3  # of two acts of which one runs changed code
_COUNT_CLASSES = (0, 1, 2, 3, 4, 4, 4, 4)  # and 5 for any more
_WRITES_SEEN = 40  # in one tick; a rule that writes to every agent has shown its kinds of value by then
_ACTS_SEEN = 12
_SUBJECTS_REMEMBERED = 60
_PARTS_REMEMBERED = 3


def _size_class(value: Any) -> Hashable:
    """What kind of value this is: empty, single or large; zero, small or great."""
    kind = type(value)
    if kind is int or kind is float:
        size = min(int(abs(value)).bit_length(), 12) + (1 if value else 0)
        return size if value > 0 else -size
    if kind is str:
        return "text" if value else ""
    if isinstance(value, dict | list | tuple | AnySet):
        return len(value) if len(value) < 5 else 2 + min(len(value).bit_length(), 8)
    return str(value) if value is None or kind is bool else "record"


class Novelty:
    """Numbers the features of the ticks that are played on a session."""

    def __init__(self, session: Session, focus: list[tuple[int, int]], affected: Collection[str]) -> None:
        self.session = session
        self.weights: list[int] = []  # by feature
        self._recorder = session.program.machine.recorder
        self._affected = affected
        self._site_weights = [
            FOCUS_WEIGHT if site.file == WORLD_FILE and any(first <= site.line <= last for first, last in focus) else 1
            for site in self._recorder.sites
        ]
        self._numbers: dict[Hashable, int] = {}
        self._parts: dict[tuple[str, str], int] = {}  # by action, and argument or "" for the actor
        self._part_is_affected: list[bool] = []

    def _add(self, key: Hashable, weight: int) -> int:
        self._numbers[key] = len(self.weights)
        self.weights.append(weight)
        return self._numbers[key]

    def features(self, accepted: list[Act], history: History) -> tuple[list[int], History]:
        """The features of the tick that is in the journal and the recorder, which is cleared; and the new history."""
        recorder, numbers = self._recorder, self._numbers
        features = [
            numbers[outcome] if outcome in numbers else self._add(outcome, self._site_weights[outcome // OUTCOMES])
            for outcome in sorted(recorder.outcomes)
        ]
        for site, hits in recorder.hits.items():
            key = -8 * site - (_COUNT_CLASSES[hits] if hits < 8 else 5)
            features.append(numbers[key] if key in numbers else self._add(key, self._site_weights[site]))
        recorder.outcomes.clear()
        recorder.clear_hits()
        for shape in self._shapes():
            features.append(numbers[shape] if shape in numbers else self._add(shape, 1))
        if accepted:
            history = self._note_pairs(accepted[:_ACTS_SEEN], history, features)
        return features, history

    def _shapes(self) -> dict[Hashable, None]:
        """The size of the roster, and of each value that the tick wrote."""
        shapes: dict[Hashable, None] = {("agents", _size_class(self.session.roster)): None}
        writes = journal.entries
        if len(writes) > _WRITES_SEEN:
            writes = writes[: _WRITES_SEEN // 2] + writes[-_WRITES_SEEN // 2 :]
        for node, key, _ in writes:
            if key is journal.LINK:
                continue
            if isinstance(node, Record):
                value = getattr(node, key)
                shapes[type(node), key, _size_class(value)] = None
                field = node._vm_fields.get(key)
                if field is not None and type(value) is int and "le" in field.shape.bounds:
                    shapes[type(node), key, "room", _size_class(field.shape.bounds["le"] - value)] = None
                elif field is not None and field.shape.kind == "choice":
                    shapes[type(node), key, "is", value] = None
            elif isinstance(node, Container):
                label = node._vm_key if isinstance(node._vm_up, Record) else node.shape.name
                shapes[label, "length", _size_class(node.data)] = None
                if type(node.data) is dict and type(key) in (int, str) and key in node.data:
                    shapes[label, "item", _size_class(node.data[key])] = None
        return shapes

    def _part(self, action: str, argument: str) -> int:
        if (action, argument) not in self._parts:
            self._parts[action, argument] = len(self._parts)
            self._part_is_affected.append(action in self._affected)
        return self._parts[action, argument]

    def _note_pairs(self, accepted: list[Act], history: History, features: list[int]) -> History:
        """Add a feature for each earlier part that an act's agents and ids played, as in lending and then leaving."""
        history = dict(history) if len(history) < _SUBJECTS_REMEMBERED else dict(list(history.items())[20:])
        roster, numbers = self.session.roster, self._numbers
        for act in accepted:
            subjects: list[tuple[Any, int]] = [(act["agent"], self._part(act["action"], ""))]
            for name, value in act.get("args", {}).items():
                if type(value) is str and value in roster:
                    subjects.append((value, self._part(act["action"], name)))
                elif type(value) in (int, str):
                    subjects.append(((name, value), self._part(act["action"], name)))
            for subject, part in subjects:
                earlier = history.get(subject, ())
                for other in earlier:
                    pair = "pair", other, part
                    if pair not in numbers:
                        is_affected = self._part_is_affected[other] or self._part_is_affected[part]
                        self._add(pair, _PAIR_WEIGHT if is_affected else 1)
                    features.append(numbers[pair])
                if part not in earlier:
                    history[subject] = (*earlier, part)[-_PARTS_REMEMBERED:]
        return history
