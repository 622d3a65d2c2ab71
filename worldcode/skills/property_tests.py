"""Has Hypothesis test each artifact program that comes from outside the worker against its kind's properties.

What it finds goes with the input as `cases`, for the kernel to confirm. So replay needs no Hypothesis, and gives the
same history under any release of it. A scripted policy's programs get the kernel's own search alone.
"""

from collections.abc import Iterator
from functools import cache, partial

import worldcode_artifacts as artifacts

from ..engine.engine import Engine
from ..protocol.descriptions import KindDescription
from ..protocol.inputs import Act, Input
from ..protocol.requests.artifacts import FindFailingCase, ListArtifactPrograms

_EXAMPLES = 150
_Case = dict[str, float]  # the readings of sensors and memory on which a program is run


def interface_of(kind: KindDescription) -> artifacts.Interface:
    """What a program for this kind of artifact may read and write, in the form that its compiler takes."""
    return artifacts.interface(kind["sensors"], kind["actuators"], kind["memory"], kind["instructions"])


def _counterexample(engine: Engine, kind: str, source: str) -> _Case | None:
    """A case on which the program breaks a property of its kind, if Hypothesis finds one."""
    from worldcode_artifacts.hunting import hunt  # Hypothesis is slow to import

    interface = interface_of(engine.loaded.description["kinds"][kind])
    program = artifacts.compile_program(source, interface)
    return hunt(program, interface, lambda cases: engine.send(FindFailingCase(kind, source, cases)), _EXAMPLES)


def _passes_kernel_search(engine: Engine, kind: str, source: str) -> bool:
    """Whether `source` is a program that the kernel's own search would let through."""
    interface = interface_of(engine.loaded.description["kinds"][kind])

    def holds(before: _Case, after: _Case) -> bool:
        return engine.send(FindFailingCase(kind, source, [before])) is None

    try:
        return artifacts.falsify(artifacts.compile_program(source, interface), interface, holds) is None
    except artifacts.Invalid:
        return False


def _programs_in_arguments(engine: Engine, kinds: list[str], act: Act) -> Iterator[tuple[str, str]]:
    """The kind and source of each argument that would pass as a program.

    An act that is refused when tried alone may pass after another in its tick, such as a fork after a lesson.
    """
    for text in act.get("args", {}).values():
        if isinstance(text, str) and "=" in text:
            yield from ((kind, text) for kind in kinds if _passes_kernel_search(engine, kind, text))


def with_counterexamples(engine: Engine, inputs: list[Input]) -> list[Input]:
    """The same inputs, with `cases` added to each that brings a program that breaks a property."""
    kinds = [name for name, kind in engine.loaded.description["kinds"].items() if kind["properties"]]
    if not (inputs and kinds):
        return inputs
    search = cache(partial(_counterexample, engine))
    tested = []
    for original, programs in zip(inputs, engine.send(ListArtifactPrograms(inputs)), strict=True):
        if not programs and original["kind"] == "act" and "cases" not in original:
            programs = list(_programs_in_arguments(engine, kinds, original))
        cases = [case for kind, source in programs if kind in kinds and (case := search(kind, source)) is not None]
        if cases and (original["kind"] == "act" or original["kind"] == "skill"):  # no other input brings a program
            tested.append(original | {"cases": [*original.get("cases", ()), *cases]})
        else:
            tested.append(original)
    return tested
