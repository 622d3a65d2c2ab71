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


class Found(NamedTuple):
    value: Any
    label: str  # the name of the nearest field
    mine: bool  # it lies under the actor's key, or in a Record that names the actor
    record: Any = None  # if the value is a field's own
    field: RecordField | None = None


def nearby(session: Session, cast: list[str], actor: str, dice: Dice) -> list[Found]:
    """A sample of the state's scalars, keys, indexes and lengths."""
    found: list[Found] = []
    queue: list[tuple[Any, str, bool]] = [(session.world, "", False)]
    for value, label, mine in islice(queue, _MOST_VALUES):
        if isinstance(value, Record):
            items = [(field, getattr(value, field.slot)) for field in value._vm_fields.values()]
            if value is not session.world:
                mine = mine or any(type(item) is str and item == actor for _, item in items)
            for field, item in items:
                if type(item) in _SCALARS:
                    found.append(Found(item, field.name, mine, value, field))
                else:
                    queue.append((item, field.name, mine))
        elif isinstance(value, dict):
            keys = [name for name in cast if name in value]
            others = [*islice(value, 3 if keys else 6), *islice(reversed(value), 2)]
            keys += [dice.pick(others) for _ in range(1 if keys else 3) if others]
            for key in dict.fromkeys(keys):
                found.append(Found(key, label, mine))
                queue.append((value[key], label, mine or key == actor))
            found.append(Found(len(value), label, mine))
        elif isinstance(value, (list, tuple, AnySet)):
            members = list(islice(value, 8)) if isinstance(value, AnySet) else value
            at = dict.fromkeys([0, dice.below(len(members)), len(members) - 1] if members else [])
            found += [Found(index, label, mine) for index in (*at, len(value))]
            queue += [(members[index], label, mine) for index in at]
        elif type(value) in _SCALARS:
            found.append(Found(value, label, mine))
    return found


class Inventor:
    def __init__(self, session: Session, cast: list[str], actor: str, dice: Dice) -> None:
        self.session, self.cast, self.actor, self.dice = session, cast, actor, dice
        self._near: list[Found] | None = None
        self._constants: list[Any] = []

    def arguments(self, action: Definition) -> dict[str, Any]:
        self._constants = self.session.program.constants(action.name)
        return {
            name: self._value(parameter.shape, name, 0)
            for name, parameter in action.parameters.items()
            if parameter.default is MISSING or self.dice.roll() < 0.8
        }

    def _from_state(self, kinds: tuple[type, ...], name: str) -> Any:
        if self._near is None:
            self._near = nearby(self.session, self.cast, self.actor, self.dice)
        pool = [found for found in self._near if type(found.value) in kinds]
        roll = self.dice.roll()
        if roll < 0.45:
            pool = [found for found in pool if found.mine] or pool
        elif roll < 0.8:  # order_id, say, is likely to be among the keys of `orders`
            pool = [found for found in pool if name[:3] in found.label] or pool
        return self.dice.pick(pool).value if pool else None

    def _from_source(self, kinds: tuple[type, ...]) -> Any:
        pool = [value for value in self._constants if type(value) in kinds]
        return self.dice.pick(pool) if pool else None

    def _value(self, shape: Any, name: str, depth: int) -> Any:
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
        dice, bounds, whole = self.dice, shape.bounds, shape.kind == "int"
        gap = 1 if whole else 1e-6
        low = bounds["gt"] + gap if "gt" in bounds else bounds.get("ge")
        high = bounds["lt"] - gap if "lt" in bounds else bounds.get("le")
        roll, value = dice.roll(), None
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
            value = low + (high - low + whole) * dice.roll()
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
        dice, roll = self.dice, self.dice.roll()
        value = self._from_state((str,), name) if roll < 0.5 else self._from_source((str,)) if roll < 0.7 else None
        if value is None:
            value = dice.pick(
                (*self.cast, "a", "a", "b", "", "Two words", "x" * min(shape.bounds.get("max_length", 3), 500))
            )
        return str(value).ljust(min(shape.bounds.get("min_length", 0), 10_000), "x")
