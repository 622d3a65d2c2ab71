"""Has Hypothesis test each program that comes from outside the worker against its kind's properties.

What it finds goes with the input as `cases`, for the kernel to confirm. So replay needs no Hypothesis, and gives the
same history under any release of it. A scripted policy's programs get the kernel's own search alone.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

import worldcode_artifacts as artifacts

from ..engine.engine import Engine
from ..protocol.descriptions import KindDescription
from ..protocol.requests.artifacts import FindFailingCase, ListArtifactPrograms

_EXAMPLES = 150


def interface_of(kind: KindDescription) -> artifacts.Interface:
    return artifacts.interface(kind["sensors"], kind["actuators"], kind["memory"], kind["instructions"])


def _first_failing(engine: Engine, kind: str, source: str, cases: list[dict[str, float]]) -> int | None:
    return engine.send(FindFailingCase(kind, source, cases))


def _counterexample(engine: Engine, kind: str, source: str) -> dict[str, float] | None:
    from worldcode_artifacts.hunting import hunt  # Hypothesis is slow to import

    interface = interface_of(engine.loaded.description["kinds"][kind])
    program = artifacts.compile_program(source, interface)
    return hunt(program, interface, partial(_first_failing, engine, kind, source), _EXAMPLES)


def _passes(engine: Engine, kind: str, source: str) -> bool:
    """Whether it is a program that the kernel's own search would let through."""
    interface = interface_of(engine.loaded.description["kinds"][kind])

    def holds(before: dict[str, float], after: dict[str, float]) -> bool:
        return _first_failing(engine, kind, source, [before]) is None

    with suppress(artifacts.Invalid):
        return artifacts.falsify(artifacts.compile_program(source, interface), interface, holds) is None
    return False


def _in_arguments(engine: Engine, kinds: list[str], given: Any) -> Iterator[tuple[str, str]]:
    """An act that is refused when tried alone may pass after another in its tick, such as a fork after a lesson."""
    for text in given.get("args", {}).values():
        if isinstance(text, str) and "=" in text:
            yield from ((kind, text) for kind in kinds if _passes(engine, kind, text))


def with_counterexamples(engine: Engine, inputs: list[Any]) -> list[Any]:
    kinds = [name for name, kind in engine.loaded.description["kinds"].items() if kind["properties"]]
    if not (inputs and kinds):
        return inputs
    armed, search = [], cache(partial(_counterexample, engine))
    for given, accepted in zip(inputs, engine.send(ListArtifactPrograms(inputs)), strict=True):
        programs = accepted or (() if "cases" in given else _in_arguments(engine, kinds, given))
        found = [search(kind, source) for kind, source in programs if kind in kinds]
        cases = [case for case in found if case is not None]
        armed.append(given | {"cases": [*given.get("cases", ()), *cases]} if cases else given)
    return armed
