"""The same two models in worldcode and in Mesa's own examples."""

import math
from collections.abc import Iterator
from statistics import fmean, variance
from typing import Any

from mesa.examples import BoltzmannWealth, Schelling

from .timing import Row, paired, per_tick, seconds, start


def _mesa_per_tick(model: Any, ticks: int, warm_up: int) -> float:
    for _ in range(warm_up):
        model.step()
    return seconds(lambda: [model.step() for _ in range(ticks)]) / ticks


def _row(work: str, ours: Any, theirs: Any) -> Row:
    ratio, mine, mesa = paired(ours, theirs)
    return Row(work, f"{ratio:.2f}x Mesa ({mine * 1e3:.0f} against {mesa * 1e3:.0f} ms a tick)", "<= 1.0x", ratio <= 1)


def boltzmann() -> Iterator[Row]:
    def ours() -> float:
        branch = start("boltzmann", people=10_000, size=100)
        branch.run(9)
        return per_tick(branch, 30)

    # Mesa fills a cache of neighbourhoods over its first ticks, so both sides are timed from the tenth on.
    yield _row(
        "Boltzmann, 10,000 people on 100x100",
        ours,
        lambda: _mesa_per_tick(BoltzmannWealth(10_000, 100, 100, seed=0), 30, 10),
    )


def schelling() -> Iterator[Row]:
    yield _row(
        "Schelling, 100x100",
        lambda: per_tick(start("schelling", size=100), 20),
        lambda: _mesa_per_tick(Schelling(100, 100, seed=0), 20, 1),
    )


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
        _mesa_per_tick(model, ticks, 0)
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
