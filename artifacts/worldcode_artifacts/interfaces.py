"""What a kind of artifact lets its programs read and write."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from . import limits
from .operations import LARGEST
from .words import RESERVED

Range = tuple[float, float]
Ranges = tuple[tuple[str, Range], ...]
Case = dict[str, float]  # the sensors and memory cells going into one run


class Interface(NamedTuple):
    """The names that a program may use, each with its range, and how many instructions it may have."""

    sensors: Ranges
    actuators: Ranges
    memory: Ranges = ()
    instructions: int = limits.USUAL_INSTRUCTIONS


def interface(
    sensors: Mapping[str, Sequence[float]],
    actuators: Mapping[str, Sequence[float]],
    memory: Mapping[str, Sequence[float]] | None = None,
    instructions: int = limits.USUAL_INSTRUCTIONS,
) -> Interface:
    """Make an Interface from dicts of names and ranges. Raises ValueError if a name or a range will not do."""
    groups = {"sensors": sensors, "actuators": actuators, "memory": {} if memory is None else memory}
    for label, group in groups.items():
        if not isinstance(group, Mapping):
            raise ValueError(f'{label} must be a dict of names and ranges, such as {{"level": (0, 1)}}')
    return _validated([group.items() for group in groups.values()], instructions)


def validated(unchecked: Interface) -> Interface:
    """Check an Interface that was made directly, and return it in its normal form.

    That makes equal interfaces identical: 1 == 1.0 and 0.0 == -0.0, but they print differently.
    """
    return _validated([unchecked.sensors, unchecked.actuators, unchecked.memory], unchecked.instructions)


def _validated(groups: list[Iterable[tuple[str, Sequence[float]]]], instructions: int) -> Interface:
    if type(instructions) is not int or not 1 <= instructions <= limits.INSTRUCTIONS:
        raise ValueError(f"instructions must be a whole number from 1 to {limits.INSTRUCTIONS}")
    by_role: dict[str, list[tuple[str, Range]]] = {"sensor": [], "actuator": [], "memory cell": []}
    roles: dict[str, str] = {}
    for role, group in zip(by_role, groups, strict=True):
        for name, ends in group:
            _check_name(role, name)
            if name in roles:
                raise ValueError(f"the {role} `{name}` has the same name as the {roles[name]} `{name}`")
            if len(roles) == limits.NAMES:
                raise ValueError(f"there may be at most {limits.NAMES} sensors, actuators and memory cells in all")
            roles[name] = role
            by_role[role].append((name, _range(f"the range of the {role} `{name}`", ends)))
    if not by_role["actuator"]:
        raise ValueError("there must be at least one actuator")
    return Interface(tuple(by_role["sensor"]), tuple(by_role["actuator"]), tuple(by_role["memory cell"]), instructions)


def _check_name(role: str, name: object) -> None:
    if not isinstance(name, str):
        raise ValueError(f"each {role} must have a string as its name")
    # Names that start with an underscore are left to the canonical text.
    if len(name) > limits.WORD or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(
            f"the {role} {name[: limits.WORD]!a} needs a name of at most {limits.WORD} ASCII letters, digits and "
            "underscores, starting with a letter"
        )
    if name in RESERVED:
        raise ValueError(f"the {role} `{name}` needs another name: that one is a word of the language")


def _range(what: str, ends: object) -> Range:
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise ValueError(f"{what} must be a pair (low, high)")
    if not all(isinstance(end, int | float) and -LARGEST <= end <= LARGEST for end in ends):
        raise ValueError(f"{what} must be two finite numbers")
    low, high = (float(end) + 0.0 for end in ends)
    if low > high:
        raise ValueError(f"{what} starts at {low}, above its end at {high}")
    return low, high


def fit_to_range(value: float, low: float, high: float) -> float:
    """Any number as a float within the range. NaN becomes the rest value."""
    if low <= value <= high:
        return float(value) + 0.0
    return low if value < low else high if value > high else rest_value(low, high)


def rest_value(low: float, high: float) -> float:
    """What an unset actuator or a new memory cell holds: the number in its range that is nearest to 0."""
    return low if low > 0.0 else high if high < 0.0 else 0.0
