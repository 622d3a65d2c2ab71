"""Looks for a case that breaks a property, the same way everywhere."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product
from math import inf, nextafter, prod
from random import Random

from .interfaces import Case, Interface, Range, fit_to_range, rest_value
from .programs import Program
from .shrinker import shrink

GIVEN = 64  # how many of the given cases are tried


def falsify(
    program: Program,
    interface: Interface,
    holds: Callable[[Case, dict[str, float]], bool],
    cases: int = 200,
    given: Sequence[object] = (),
) -> Case | None:
    """A simple case for which `holds(before, after)` is false, if one is found.

    `holds` is called for at most GIVEN given cases, `cases` new ones and `shrinker.ATTEMPTS` simpler ones.
    """
    ranges = input_ranges(program, interface)
    outputs = [name for name, _ in interface.actuators + interface.memory]
    has_failed: dict[tuple[float, ...], bool] = {}

    def fails(case: Case) -> bool:
        values = tuple(case.values())
        if values not in has_failed:
            has_failed[values] = not holds(dict(case), dict(zip(outputs, program.run(*values), strict=True)))
        return has_failed[values]

    fresh = (dict(zip(ranges, values, strict=True)) for values in islice(_points(program, ranges, cases), cases))
    counterexample = next(
        (case for case in chain(islice(_fitted_cases(given, ranges), GIVEN), fresh) if fails(case)), None
    )
    return None if counterexample is None else shrink(counterexample, ranges, fails)


def input_ranges(program: Program, interface: Interface) -> dict[str, Range]:
    """The range of each sensor and memory cell, in the order that `program.run` takes them."""
    if interface[:3] != program.interface[:3]:
        raise ValueError("the program was compiled for another interface")
    return dict(program.interface.sensors + program.interface.memory)


def _fitted_cases(cases: Sequence[object], ranges: dict[str, Range]) -> Iterator[Case]:
    """Those of `cases` that have a number for every input, each brought within its range."""
    for case in cases:
        if isinstance(case, dict) and all(isinstance(case.get(name), int | float) for name in ranges):
            yield {name: fit_to_range(case[name], *ends) for name, ends in ranges.items()}


def landmarks(program: Program, name: str, low: float, high: float) -> list[float]:
    """The range's ends, and the constants with their neighbours: first those that meet this input in an instruction."""
    beside_input = [
        operand.value
        for node in program.nodes
        if any(operand.name == name for operand in node.operands)
        for operand in node.operands
        if operand.operation == "number"
    ]
    constants = [*beside_input, *program.constants, 0.0, *(-value for value in program.constants)]
    near = (point for value in constants for point in (value, nextafter(value, inf), nextafter(value, -inf)))
    points = (rest_value(low, high), low, high, *near, point_between(low, high, 0.5))
    return list(dict.fromkeys(point + 0.0 for point in points if low <= point <= high))


def point_between(low: float, high: float, share: float) -> float:
    """The number that lies `share` of the way from `low` to `high`."""
    # high - low could overflow.
    return fit_to_range(low * (1.0 - share) + high * share, low, high)


def _points(program: Program, ranges: dict[str, Range], cases: int) -> Iterator[Sequence[float]]:
    """Inputs to try, without end: corners first, then landmarks, then random points.

    Each sort of point has a share of the cases, so that many inputs or constants cannot crowd out the rest.
    """
    random = Random(program.seed).random
    spans = list(ranges.values())
    marks = [landmarks(program, name, *ends) for name, ends in ranges.items()]

    def mark(options: Sequence[float]) -> float:
        share = random()
        return options[int(share * share * len(options))]  # the first are likelier

    yield from ([rest_value(*ends) for ends in spans], [low for low, _ in spans], [high for _, high in spans])
    if 2 ** len(spans) <= cases // 4:
        yield from product(*spans)
    else:
        yield from ([ends[random() < 0.5] for ends in spans] for _ in range(cases // 8))
    if prod(map(len, marks)) <= cases // 2:
        yield from product(*marks)
    else:
        # Each input's best landmarks meet both ends of every other input.
        inner = [[x for x in options if x not in ends] for options, ends in zip(marks, spans, strict=True)]
        turns = (
            (index, options[rank]) for rank in range(cases) for index, options in enumerate(inner) if options[rank:]
        )
        for index, value in islice(turns, cases // 4):
            sides = [random() < 0.5 for _ in spans]
            for flip in (False, True):
                yield [value if other == index else ends[sides[other] != flip] for other, ends in enumerate(spans)]
    while True:
        yield [point_between(*ends, random()) for ends in spans]
        yield [
            mark(m) if random() < 0.6 else point_between(*ends, random()) for m, ends in zip(marks, spans, strict=True)
        ]
