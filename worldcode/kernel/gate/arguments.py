"""Arguments for the gate's search, drawn from declared bounds, from the state near the cast, and from the source.

Uniform draws almost never hit what matters, such as paying oneself, or paying exactly all that one has.
"""

import math
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from worldcode_vm.errors import Mismatch
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.records import Record, RecordField
from worldcode_vm.state.sets import AnySet

from ..definitions import Definition
from ..session import Session

_SCALARS = (int, float, str)
_MOST_VALUES = 150  # looked at for one action, however large the state


class Dice:
    """Choices made from `random()` alone, so that a search goes the same way on every Python."""

    def __init__(self, seed: int) -> None:
        self.roll = Random(seed).random

    def below(self, bound: int) -> int:
        return int(self.roll() * bound)

    def pick(self, items: Any) -> Any:
        return items[self.below(len(items))]


class Sample(NamedTuple):
    """A number or a text from the state, and where it lies."""

    value: Any
    label: str  # the name of the nearest field
    mine: bool  # it lies under the actor's key, or in a Record that names the actor
    record: Any = None  # if the value is a field's own
    field: RecordField | None = None


def sample_state(session: Session, cast: list[str], actor: str, dice: Dice) -> list[Sample]:
    """A sample of the state's scalars, keys, indexes and lengths, which favours what belongs to the cast."""
    samples: list[Sample] = []
    queue: list[tuple[Any, str, bool]] = [(session.world, "", False)]
    for value, label, mine in islice(queue, _MOST_VALUES):
        if isinstance(value, Record):
            contents = [(field, getattr(value, field.slot)) for field in value._vm_fields.values()]
            if value is not session.world:
                mine = mine or any(type(content) is str and content == actor for _, content in contents)
            for field, content in contents:
                if type(content) in _SCALARS:
                    samples.append(Sample(content, field.name, mine, value, field))
                else:
                    queue.append((content, field.name, mine))
        elif isinstance(value, dict):
            keys = [name for name in cast if name in value]
            others = [*islice(value, 3 if keys else 6), *islice(reversed(value), 2)]
            keys += [dice.pick(others) for _ in range(1 if keys else 3) if others]
            for key in dict.fromkeys(keys):
                samples.append(Sample(key, label, mine))
                queue.append((value[key], label, mine or key == actor))
            samples.append(Sample(len(value), label, mine))
        elif isinstance(value, (list, tuple, AnySet)):
            members = list(islice(value, 8)) if isinstance(value, AnySet) else value
            indexes = dict.fromkeys([0, dice.below(len(members)), len(members) - 1] if members else [])
            samples += [Sample(index, label, mine) for index in (*indexes, len(value))]
            queue += [(members[index], label, mine) for index in indexes]
        elif type(value) in _SCALARS:
            samples.append(Sample(value, label, mine))
    return samples


class ArgumentPicker:
    """Draws arguments for one actor's actions."""

    def __init__(self, session: Session, cast: list[str], actor: str, dice: Dice) -> None:
        self.session = session
        self.cast = cast
        self.actor = actor
        self.dice = dice
        self._samples: list[Sample] | None = None
        self._constants: list[Any] = []

    def arguments(self, action: Definition) -> dict[str, Any]:
        self._constants = self.session.program.constants(action.name)
        return {
            name: self._value(parameter.shape, name, 0)
            for name, parameter in action.parameters.items()
            if parameter.default is MISSING or self.dice.roll() < 0.8
        }

    def _from_state(self, kinds: tuple[type, ...], name: str) -> Any:
        if self._samples is None:
            self._samples = sample_state(self.session, self.cast, self.actor, self.dice)
        pool = [sample for sample in self._samples if type(sample.value) in kinds]
        roll = self.dice.roll()
        if roll < 0.45:
            pool = [sample for sample in pool if sample.mine] or pool
        elif roll < 0.8:  # order_id, say, is likely to be among the keys of `orders`
            pool = [sample for sample in pool if name[:3] in sample.label] or pool
        return self.dice.pick(pool).value if pool else None

    def _from_source(self, kinds: tuple[type, ...]) -> Any:
        pool = [value for value in self._constants if type(value) in kinds]
        return self.dice.pick(pool) if pool else None

    def _value(self, shape: Any, name: str, depth: int) -> Any:
        """A value of this shape, as plain data, for the argument or field `name`."""
        dice = self.dice
        if "agent" in shape.marks:
            return dice.pick(self.cast)
        match shape.kind:
            case "int" | "float" | "str":
                for _ in range(6):
                    value = self._text(shape, name) if shape.kind == "str" else self._number(shape, name)
                    try:
                        shape.check(value)
                        break
                    except Mismatch:
                        continue
                return value
            case "bool":
                return dice.roll() < 0.5
            case "choice":
                return dice.pick(shape.values)
            case "union":
                return self._value(dice.pick(shape.options), name, depth)
            case "optional":
                return None if depth > 3 or dice.roll() < 0.25 else self._value(shape.item, name, depth)
            case "record":
                return {
                    key: self._value(field.shape, key, depth + 1)
                    for key, field in shape.record._vm_resolve_fields().items()
                }
            case "None":
                return None
        low = shape.bounds.get("min_length", 0)
        size = low if depth > 3 else min(low + dice.pick((0, 1, 1, 2, 2, 3)), shape.bounds.get("max_length", low + 3))
        if shape.kind == "dict":
            return {
                str(self._value(shape.key, name, depth + 1)): self._value(shape.item, name, depth + 1)
                for _ in range(size)
            }
        size = len(shape.items) if shape.kind == "tuple" and not shape.repeats else min(size, 200)
        return [self._value(shape.at(index), name, depth + 1) for index in range(size)]

    def _number(self, shape: Any, name: str) -> Any:
        dice = self.dice
        bounds = shape.bounds
        whole = shape.kind == "int"
        gap = 1 if whole else 1e-6
        low = bounds["gt"] + gap if "gt" in bounds else bounds.get("ge")
        high = bounds["lt"] - gap if "lt" in bounds else bounds.get("le")
        roll = dice.roll()
        value = None
        if roll < 0.42:
            value = self._from_state((int, float), name)
        elif roll < 0.57:
            value = self._from_source((int, float))
        if value is not None and abs(value) < 1e18:
            value = dice.pick(
                (value,) * 5 + (value + 1, value - 1, value / 2, value * dice.roll(), value * dice.roll())
            )
        elif roll < 0.7:
            value = dice.pick((-1 if low is None else low, 1000 if high is None else high))
        elif roll < 0.85 and low is not None and high is not None:
            value = low + (high - low + (1 if whole else 0)) * dice.roll()
        else:
            value = (low or 0) + dice.pick(
                (0, 1, 1, 2, 3, 5, 7, 13, 50, -2, 10**6) if whole else (0, 0.1, 0.5, 1, 2.5, -1)
            )
        if "multiple_of" in bounds:
            value = round(value / bounds["multiple_of"]) * bounds["multiple_of"]
        if dice.roll() < 0.5:  # else it is drawn again if it is out of bounds
            value = min(value if low is None else max(value, low), math.inf if high is None else high)
        return math.floor(value) if whole else float(value)

    def _text(self, shape: Any, name: str) -> str:
        dice = self.dice
        roll = dice.roll()
        value = None
        if roll < 0.5:
            value = self._from_state((str,), name)
        elif roll < 0.7:
            value = self._from_source((str,))
        if value is None:
            value = dice.pick(
                (*self.cast, "a", "a", "b", "", "Two words", "x" * min(shape.bounds.get("max_length", 3), 500))
            )
        return str(value).ljust(min(shape.bounds.get("min_length", 0), 10_000), "x")
