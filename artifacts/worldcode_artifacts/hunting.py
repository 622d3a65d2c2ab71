"""Has Hypothesis look for a case that breaks a property. For the host alone: the worker never imports this."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, seed, settings
from hypothesis import strategies as st

from .case_search import input_ranges, landmarks, point_between
from .interfaces import Case, Interface, Range
from .programs import Program
from .shrinker import shrink


class _Broken(Exception):
    """The property does not hold."""


class _Interrupted(BaseException):
    """Carries the caller's own error past Hypothesis, which would try to shrink it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def _values(marks: list[float], ends: Range) -> st.SearchStrategy[float]:
    """A strategy for one input: one of its landmarks, or a point anywhere in its range."""
    # Every choice stays under 100. Into larger integers and into floats, Hypothesis mixes constants from whatever
    # modules the host has imported, and the same program would be searched differently in different hosts.
    digit = st.integers(0, 99)
    shares = st.tuples(digit, digit, digit).map(lambda d: (d[0] * 10_000 + d[1] * 100 + d[2]) / 1_000_000)
    return st.sampled_from(marks[:99]) | shares.map(lambda share: point_between(*ends, share))


@contextmanager
def _no_files() -> Iterator[None]:
    """Keep Hypothesis from writing files. It does without its caches when it cannot make their folder."""
    before = configuration.storage_directory(intent_to_write=False)
    configuration.set_hypothesis_home_dir(os.devnull)
    try:
        yield
    finally:
        configuration.set_hypothesis_home_dir(before.path)


def hunt(
    program: Program, interface: Interface, first_failing: Callable[[list[Case]], int | None], examples: int = 300
) -> Case | None:
    """A shrunk counterexample, if one is found. `first_failing` gives the index of the first bad case, or None."""
    ranges = input_ranges(program, interface)
    has_failed: dict[tuple[float, ...], bool] = {}
    counterexample: Case | None = None

    def fails(case: Case) -> bool:
        values = tuple(case.values())
        if values not in has_failed:
            has_failed[values] = first_failing([dict(case)]) is not None
        return has_failed[values]

    def attempt(values: tuple[float, ...]) -> None:
        nonlocal counterexample
        case = dict(zip(ranges, values, strict=True))
        try:
            failed = fails(case)
        except Exception as error:
            raise _Interrupted(error) from None
        if failed:
            counterexample = case  # the last to fail is the smallest: Hypothesis ends by running that one again
            raise _Broken

    if examples < 1:
        return None
    options = settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,  # the seed does that, and does not change with this file's text
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        print_blob=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    points = st.tuples(*(_values(landmarks(program, name, *ends), ends) for name, ends in ranges.items()))
    try:
        with _no_files(), suppress(_Broken):
            seed(program.seed)(options(given(points)(attempt)))()
    except _Interrupted as interruption:
        raise interruption.error from None
    return None if counterexample is None else shrink(counterexample, ranges, fails)
