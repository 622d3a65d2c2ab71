"""What history costs to fork, to open and to keep."""

import gc
import os
import random
from collections.abc import Iterator
from functools import partial
from itertools import count

import worldcode

from .timing import Row, paired, seconds, start


def fork() -> Iterator[Row]:
    small, large, names = start("market", residents=5), start("market", residents=10_000), count()
    small.run(2)
    large.run(200)

    def forking(branch: worldcode.Branch) -> float:
        return seconds(lambda: branch.fork(f"f{next(names)}", at=branch.tick // 2))

    ratio, *times = paired(lambda: forking(large), lambda: forking(small), rounds=41)
    figure = f"{ratio:.2f}x ({times[0] * 1e3:.1f} against {times[1] * 1e3:.1f} ms)"
    yield Row("a fork of 10,000 agents and 200 ticks, against 5 and 2", figure, "the same (<= 1.5x)", ratio <= 1.5)


def checkout() -> Iterator[Row]:
    branch = start("market", residents=100)
    branch.run(10_000)

    def opening(tick: int) -> None:
        with worldcode.open(branch.repository.location) as repo:
            repo.state(f"main@{tick}")

    gc.freeze()  # else the slowest is whichever meets a collection of all that the other benchmarks import
    slowest = max(seconds(partial(opening, tick)) for tick in random.Random(0).sample(range(10_001), 300))
    gc.unfreeze()
    yield Row("opening a tick of a 10,000-tick run, slowest of 300", f"{slowest:.3f} s", "<= 0.2 s", slowest <= 0.2)


def storage() -> Iterator[Row]:
    def per_agent_step(ticks: int) -> float:
        branch = start("market", residents=1_000)
        branch.run(ticks)
        branch.repository.close()
        return os.path.getsize(branch.repository.location) / ticks / 1_000

    short, long = per_agent_step(100), per_agent_step(1_000)
    figure = f"{short:.1f} bytes an agent-step over 100 ticks, {long:.1f} over 1,000"
    yield Row(
        "storage, market with 1,000 residents", figure, "linear, <= 25", max(short, long) <= 25 and long <= 1.1 * short
    )
