"""How figures are taken: wall time through the public API, with the sandbox, journal and SQLite commit all on."""

import time
from collections.abc import Callable
from itertools import count, pairwise
from statistics import median
from typing import Any, NamedTuple

import worldcode

ROUNDS = 7
_numbers = count()


class Row(NamedTuple):
    work: str
    figure: str
    target: str = ""
    met: bool | None = None


def start(source: Any, seed: int = 0, **params: Any) -> worldcode.Branch:
    return worldcode.init(source, f"{next(_numbers)}.worldcode", seed=seed, params=params).branch()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def per_tick(branch: worldcode.Branch, ticks: int, **options: Any) -> float:
    """The mean time from one commit to the next. The first tick, which includes start-up, is left out."""
    stamps: list[float] = []
    branch.run(ticks + 1, progress=lambda _: stamps.append(time.perf_counter()), **options)
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    return sum(gaps) / len(gaps)


class Paired(NamedTuple):
    ratio: float  # the median of each round's own ratio
    first: float
    second: float


def paired(first: Callable[[], float], second: Callable[[], float], rounds: int = ROUNDS) -> Paired:
    """The two take turns, so that a slow spell of the machine falls on both."""
    times = [(first(), second()) for _ in range(rounds)]
    return Paired(median(a / b for a, b in times), median(a for a, _ in times), median(b for _, b in times))
