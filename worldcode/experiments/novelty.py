"""How unlike all earlier programs the installed ones behave. A change of text that does nothing counts for nothing."""

from collections.abc import Sequence
from contextlib import suppress
from operator import sub
from random import Random
from typing import Any

import worldcode_artifacts as artifacts
from worldcode_artifacts.case_search import point_between
from worldcode_artifacts.interfaces import rest_value
from worldcode_library.skills import Skill, Skills

from ..skills.property_tests import interface_of

_READINGS = 64


def _scaled(settings: Sequence[float], interface: artifacts.Interface) -> list[float]:
    pairs = zip(settings, interface.actuators, strict=True)
    return [(value / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0 for value, (_, (low, high)) in pairs]


def _behaviour(program: artifacts.Program, readings: list[list[float]]) -> list[float]:
    """Memory is carried from one reading to the next, so only what a cell can really hold has any effect."""
    interface, count = program.interface, len(program.interface.actuators)
    cells: Sequence[float] = [rest_value(*ends) for _, ends in interface.memory]
    settings = []
    for sensors in readings:
        outputs = program.run(*sensors, *cells)
        settings += _scaled(outputs[:count], interface)
        cells = outputs[count:]
    return settings


def _of_kind(
    skills: list[Skill], interface: artifacts.Interface, wanted: set[str], seeds: list[int]
) -> dict[str, list[float]]:
    draws = [Random(seed).random for seed in seeds]
    series = [[[point_between(*ends, d()) for _, ends in interface.sensors] for _ in range(_READINGS)] for d in draws]
    idle = _scaled([rest_value(*ends) for _, ends in interface.actuators], interface) * _READINGS
    earlier, found = [[idle] * len(seeds)], dict[str, list[float]]()
    for skill in skills:
        if len(found) == len(wanted):
            break
        with suppress(artifacts.Invalid):  # the kind has changed under it
            program = artifacts.compile_program(skill["source"], interface)
            own = [_behaviour(program, readings) for readings in series]
            if skill["id"] in wanted:
                peers = earlier if skill["author"] else [own]  # what the agents were given is no invention
                found[skill["id"]] = [
                    min(sum(map(abs, map(sub, mine, peer[at]))) for peer in peers) / len(mine)
                    for at, mine in enumerate(own)
                ]
            earlier.append(own)
    return found


def novelty(skills: Skills, kinds: dict[str, Any], running: set[str], seeds: list[int]) -> dict[str, list[float]]:
    """For each skill in `running` and each seed, from 0 to 1: how far its actuators are from the nearest peer's.

    Its peers are doing nothing, and every skill of its kind that was written before it.
    """
    found: dict[str, list[float]] = {}
    for name, kind in kinds.items():
        own = [skill for skill in skills.by_id.values() if skill["kind"] == name]
        found |= _of_kind(own, interface_of(kind), running & {skill["id"] for skill in own}, seeds)
    return found
