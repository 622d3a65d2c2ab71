"""How unlike all earlier programs the installed ones behave. A change of text that does nothing counts for nothing."""

from collections.abc import Sequence
from contextlib import suppress
from operator import sub
from random import Random

import worldcode_artifacts as artifacts
from worldcode_artifacts.case_search import point_between
from worldcode_artifacts.interfaces import rest_value
from worldcode_library.skills import Skill, Skills

from ..protocol.descriptions import KindDescription
from ..skills.property_tests import interface_of

_READINGS = 64


def _scaled(settings: Sequence[float], interface: artifacts.Interface) -> list[float]:
    """Each actuator's setting as a share of its range. The halving keeps a vast range from overflowing."""
    pairs = zip(settings, interface.actuators, strict=True)
    return [(value / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0 for value, (_, (low, high)) in pairs]


def _behaviour(program: artifacts.Program, readings: list[list[float]]) -> list[float]:
    """A program's scaled settings over a series of readings.

    Memory is carried from one reading to the next, so only what a cell can really hold has any effect.
    """
    interface = program.interface
    count = len(interface.actuators)
    cells: Sequence[float] = [rest_value(*ends) for _, ends in interface.memory]
    settings = []
    for sensors in readings:
        outputs = program.run(*sensors, *cells)
        settings += _scaled(outputs[:count], interface)
        cells = outputs[count:]
    return settings


def _novelty_in_kind(
    skills: list[Skill], interface: artifacts.Interface, running: set[str], seeds: list[int]
) -> dict[str, list[float]]:
    series = [
        [[point_between(*ends, random.random()) for _, ends in interface.sensors] for _ in range(_READINGS)]
        for random in map(Random, seeds)
    ]
    idle = _scaled([rest_value(*ends) for _, ends in interface.actuators], interface) * _READINGS
    earlier = [[idle] * len(seeds)]
    distances: dict[str, list[float]] = {}
    for skill in skills:
        if len(distances) == len(running):
            break
        with suppress(artifacts.Invalid):  # the kind has changed under it
            program = artifacts.compile_program(skill["source"], interface)
            behaviours = [_behaviour(program, readings) for readings in series]
            if skill["id"] in running:
                peers = earlier if skill["author"] else [behaviours]  # what the agents were given is no invention
                distances[skill["id"]] = [
                    min(sum(map(abs, map(sub, behaviour, peer[index]))) for peer in peers) / len(behaviour)
                    for index, behaviour in enumerate(behaviours)
                ]
            earlier.append(behaviours)
    return distances


def novelty(
    skills: Skills, kinds: dict[str, KindDescription], running: set[str], seeds: list[int]
) -> dict[str, list[float]]:
    """For each skill in `running` and each seed, from 0 to 1: how far its actuators are from the nearest peer's.

    Its peers are doing nothing, and every skill of its kind that was written before it.
    """
    distances: dict[str, list[float]] = {}
    for name, kind in kinds.items():
        of_kind = [skill for skill in skills.by_id.values() if skill["kind"] == name]
        distances |= _novelty_in_kind(of_kind, interface_of(kind), running & {skill["id"] for skill in of_kind}, seeds)
    return distances
