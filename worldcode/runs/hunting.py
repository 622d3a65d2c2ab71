"""Has Hypothesis test each program that comes from outside the worker against its kind's properties.

What it finds goes with the input as `cases`, for the kernel to confirm. So replay needs no Hypothesis, and gives the
same history under any release of it. A scripted policy's programs get the kernel's own search alone.
"""

from typing import Any

import worldcode_artifacts as artifacts

from ..engine.engine import Engine

_EXAMPLES = 150


def interface_of(kind: dict[str, Any]) -> artifacts.Interface:
    return artifacts.interface(kind["sensors"], kind["actuators"], kind["memory"], kind["instructions"])


def _counterexample(engine: Engine, kind: str, source: str) -> dict[str, float] | None:
    from worldcode_artifacts.hunting import hunt  # Hypothesis is slow to import

    def first_failing(cases: list[dict[str, float]]) -> int | None:
        at: int | None = engine.ask("first_failing", kind=kind, source=source, cases=cases)["at"]
        return at

    interface = interface_of(engine.loaded.description["kinds"][kind])
    return hunt(artifacts.compile_program(source, interface), interface, first_failing, _EXAMPLES)


def with_counterexamples(engine: Engine, inputs: list[Any]) -> list[Any]:
    kinds = engine.loaded.description["kinds"]
    if not inputs or not any(kind["properties"] for kind in kinds.values()):
        return inputs
    armed = []
    for given, programs in zip(inputs, engine.ask("programs_in", inputs=inputs)["programs"], strict=True):
        found = [_counterexample(engine, kind, source) for kind, source in programs if kinds[kind]["properties"]]
        cases = [case for case in found if case is not None]
        armed.append(given | {"cases": cases} if cases else given)
    return armed
