"""The same two models in worldcode and in Mesa's own examples."""

import math
import time
from collections.abc import Callable, Iterator
from statistics import fmean, median, variance
from typing import Any

from mesa.examples import BoltzmannWealth, Schelling

import worldcode

from .timing import ROUNDS, Row, seconds, start


def _race(branch: worldcode.Branch, model: Any, ticks: int, warm_up: int) -> tuple[float, float]:
    """Mean seconds a tick for each. They take turns tick by tick, so that a slow spell of the machine falls on both."""
    ours, theirs, resumed = [], [], time.perf_counter()

    def mesa_step(_: int) -> None:
        nonlocal resumed
        ours.append(time.perf_counter() - resumed)
        theirs.append(seconds(model.step))
        resumed = time.perf_counter()

    branch.run(warm_up + ticks, progress=mesa_step)
    return fmean(ours[warm_up:]), fmean(theirs[warm_up:])


def _row(work: str, race: Callable[[], tuple[float, float]]) -> Row:
    rounds = [race() for _ in range(ROUNDS)]
    ratios, (ours, mesa) = sorted(a / b for a, b in rounds), map(median, zip(*rounds, strict=True))
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}; {ours * 1e3:.0f} against {mesa * 1e3:.0f} ms a tick"
    return Row(work, f"{median(ratios):.2f}x Mesa ({spread})", "<= 1.0x", median(ratios) <= 1)


def boltzmann() -> Iterator[Row]:
    # Mesa fills a cache of neighbourhoods over its first ticks, so those are left out on both sides.
    yield _row(
        "Boltzmann, 10,000 people on 100x100",
        lambda: _race(start("boltzmann", people=10_000, size=100), BoltzmannWealth(10_000, 100, 100, seed=0), 30, 10),
    )


def schelling() -> Iterator[Row]:
    yield _row("Schelling, 100x100", lambda: _race(start("schelling", size=100), Schelling(100, 100, seed=0), 20, 1))


def _agree(work: str, ours: list[float], theirs: list[float]) -> Row:
    gap, error = fmean(ours) - fmean(theirs), math.sqrt((variance(ours) + variance(theirs)) / len(ours))
    figure = f"{fmean(ours):.4g} against Mesa's {fmean(theirs):.4g}, {abs(gap) / error:.1f} standard errors apart"
    return Row(f"{work}, mean of {len(ours)} seeds", figure, "within 3", abs(gap) <= 3 * error)


def agreement(seeds: int = 20) -> Iterator[Row]:
    def final(world: str, metric: str, ticks: int, seed: int, **params: int) -> float:
        branch = start(world, seed, **params)
        branch.run(ticks)
        return float(branch.metrics()[-1][metric])

    def mesa_final(model: Any, metric: str, ticks: int) -> float:
        for _ in range(ticks):
            model.step()
        return float(model.datacollector.model_vars[metric][-1])

    yield _agree(
        "Boltzmann's Gini at tick 30",
        [final("boltzmann", "gini", 30, seed, people=10_000, size=100) for seed in range(seeds)],
        [mesa_final(BoltzmannWealth(10_000, 100, 100, seed=seed), "Gini", 30) for seed in range(seeds)],
    )
    yield _agree(
        "Schelling's per cent happy at tick 5",
        [final("schelling", "percent_happy", 5, seed, size=100) for seed in range(seeds)],
        [mesa_final(Schelling(100, 100, seed=seed), "pct_happy", 5) for seed in range(seeds)],
    )
