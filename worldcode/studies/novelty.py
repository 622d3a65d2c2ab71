"""How unlike earlier programs the installed ones behave. A change of text that does nothing counts for nothing."""

from contextlib import suppress
from random import Random
from statistics import fmean
from typing import Any

import worldcode_artifacts as artifacts
from worldcode_artifacts.interfaces import rest
from worldcode_artifacts.probing import between
from worldcode_library.skills import Skills

from ..runs.hunting import interface_of

_POINTS = 64


def _scaled(settings: Any, interface: artifacts.Interface) -> list[float]:
    pairs = zip(settings, interface.actuators, strict=False)
    return [(value / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0 for value, (_, (low, high)) in pairs]


def novelty(skills: Skills, kinds: dict[str, Any], running: set[str], seed: int) -> dict[str, float]:
    """For each skill in `running`, from 0 to 1: how far its actuators are from the nearest peer's, on random readings.

    Its peers are doing nothing, the programs that the world or a person gave, and running ones written before it.
    """
    found: dict[str, float] = {}
    for name, kind in kinds.items():
        interface, draw = interface_of(kind), Random(seed).random
        points = [[between(*ends, draw()) for _, ends in interface.sensors + interface.memory] for _ in range(_POINTS)]
        known = [_scaled([rest(*ends) for _, ends in interface.actuators], interface) * _POINTS]
        relevant = [
            s for s in skills.by_id.values() if s["kind"] == name and (s["id"] in running or s["author"] is None)
        ]
        for skill in sorted(relevant, key=lambda skill: skill["author"] is not None):
            with suppress(artifacts.Invalid):  # the kind has changed under it
                run = artifacts.compile_program(skill["source"], interface).run
                own = [setting for point in points for setting in _scaled(run(*point), interface)]
                nearest = min(fmean(abs(a - b) for a, b in zip(own, other, strict=True)) for other in known)
                found[skill["id"]] = 0.0 if skill["author"] is None else nearest
                known.append(own)
    return {name: value for name, value in found.items() if name in running}
