"""The same three models in worldcode and in Mesa's own examples."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median, variance
from typing import Any, NamedTuple

from mesa.examples import BoltzmannWealth, Schelling, WolfSheep
from mesa.experimental.devs import ABMSimulator

import worldcode
from worldcode.protocol.progress import Progress

from .timing import ROUNDS, Row, seconds, start

WOLF_SHEEP = Path(__file__).parent / "worlds" / "wolf_sheep.py"
_TURN = 5  # ticks


class Pasture(NamedTuple):
    sheep_a_cell: float  # at the start, with half as many wolves
    regrowth: int
    sheep_fertility: float
    wolf_fertility: float


# With Mesa's defaults the sheep soon die out, so the second has many births and both kinds thrive.
PASTURES = {"Mesa's defaults": Pasture(0.25, 30, 0.04, 0.05), "fertile": Pasture(0.1, 10, 0.4, 0.2)}


def _timed_ticks(ticks: int, warm_up: int) -> list[int]:
    """The ticks that count, from 0. The worker plays the first of each turn ahead, while Mesa has its turn."""
    return [tick for tick in range(warm_up, warm_up + ticks) if tick % _TURN]


def _race(branch: worldcode.Branch, step: Callable[[], object], ticks: int, warm_up: int) -> tuple[float, float]:
    """Mean seconds a tick for each. They take short turns, so that a slow spell of the machine falls on both."""
    ours: list[float] = []
    theirs: list[float] = []
    resumed = time.perf_counter()

    def after_tick(progress: Progress) -> None:
        nonlocal resumed
        ours.append(time.perf_counter() - resumed)
        if len(ours) % _TURN == 0 or not progress.ticks_left:
            theirs.extend([seconds(step) for _ in range(len(ours) - len(theirs))])
        resumed = time.perf_counter()

    branch.run(warm_up + ticks, progress=after_tick)
    timed = [tick for tick in _timed_ticks(ticks, warm_up) if tick < len(theirs)]  # a world may end early
    return fmean(ours[tick] for tick in timed), fmean(theirs[tick] for tick in timed)


def _row(work: str, race: Callable[[], tuple[float, float]], target: float = 1.0, unit: str = "a tick") -> Row:
    rounds = [race() for _ in range(ROUNDS)]
    ratios, (ours, mesa) = sorted(a / b for a, b in rounds), map(median, zip(*rounds, strict=True))
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}; {ours * 1e3:.0f} against {mesa * 1e3:.0f} ms {unit}"
    return Row(work, f"{median(ratios):.2f}x Mesa ({spread})", f"<= {target}x", median(ratios) <= target)


def boltzmann() -> Iterator[Row]:
    # Mesa fills a cache of neighbourhoods over its first ticks, so those are left out on both sides.
    yield _row(
        "Boltzmann, 10,000 people on 100x100",
        lambda: _race(
            start("boltzmann", people=10_000, size=100), BoltzmannWealth(10_000, 100, 100, seed=0).step, 30, 10
        ),
        target=0.8,
    )


def schelling() -> Iterator[Row]:
    yield _row(
        "Schelling, 100x100", lambda: _race(start("schelling", size=100), Schelling(100, 100, seed=0).step, 20, 1)
    )


def _pastures(size: int, seed: int, pasture: Pasture) -> tuple[worldcode.Branch, Any]:
    """Wolf and sheep in each, with the same settings."""
    sheep = round(size * size * pasture.sheep_a_cell)
    rates = {"sheep_fertility": pasture.sheep_fertility, "wolf_fertility": pasture.wolf_fertility}
    branch = start(WOLF_SHEEP, seed, size=size, sheep=sheep, wolves=sheep // 2, regrowth=pasture.regrowth, **rates)
    settings = (size, size, sheep, sheep // 2, pasture.sheep_fertility, pasture.wolf_fertility)
    return branch, WolfSheep(*settings, grass_regrowth_time=pasture.regrowth, seed=seed, simulator=ABMSimulator())


def _race_pastures(pasture: Pasture, ticks: int = 15, warm_up: int = 5) -> tuple[float, float]:
    """Seconds for 10,000 agent-steps in each, since the two populations differ by chance."""
    branch, model = _pastures(100, 0, pasture)
    ours, theirs = _race(branch, lambda: model.simulator.run_for(1), ticks, warm_up)
    counts = model.datacollector.model_vars
    our_animals = [row["sheep"] + row["wolves"] for row in branch.metrics()]
    their_animals = [sheep + wolves for sheep, wolves in zip(counts["Sheep"], counts["Wolves"], strict=True)]
    timed = _timed_ticks(ticks, warm_up)
    our_mean, their_mean = (fmean(animals[tick] for tick in timed) for animals in (our_animals, their_animals))
    return ours * 10_000 / our_mean, theirs * 10_000 / their_mean


def wolf_sheep() -> Iterator[Row]:
    for name, pasture in PASTURES.items():
        race = partial(_race_pastures, pasture)
        yield _row(f"Wolf and sheep, 100x100, {name}", race, target=0.8, unit="for 10,000 agent-steps")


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


def wolf_sheep_agreement(seeds: int = 20, ticks: int = 12) -> Iterator[Row]:
    for name, pasture in PASTURES.items():
        ours, theirs = [], []
        for seed in range(seeds):
            branch, model = _pastures(30, seed, pasture)
            branch.run(ticks)
            model.simulator.run_for(ticks)
            ours.append(branch.metrics()[-1])
            theirs.append(model.datacollector.model_vars)
        for metric in "sheep", "wolves", "grass":
            work = f"Wolf and sheep, {name}: {metric} at tick {ticks}"
            yield _agree(work, [run[metric] for run in ours], [run[metric.title()][-1] for run in theirs])
