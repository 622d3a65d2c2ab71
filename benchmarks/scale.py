"""How cost grows with agents, state and ticks; and how long the command takes to start."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .timing import Row, paired, per_tick, seconds, start
from .watching import watched


def market() -> Iterator[Row]:
    ratio, large, small = paired(
        lambda: per_tick(start("market", residents=10_000), 14), lambda: per_tick(start("market", residents=1_000), 14)
    )
    for residents, tick in ((1_000, small), (10_000, large)):
        rate = residents / tick
        yield Row(f"market, {residents:,} residents", f"{rate:,.0f} agent-steps/s", ">= 50,000", rate >= 50_000)
    yield Row("market, ten times the agents", f"{ratio:.1f}x the time", "<= 12x", ratio <= 12)


def one_action() -> Iterator[Row]:
    world = Path(__file__).with_name("worlds") / "records.py"
    large, small = (start(world, records=records) for records in (100_000, 100))
    ratio, *ticks = paired(lambda: per_tick(large, 300), lambda: per_tick(small, 300))
    figure = f"{ratio:.2f}x ({ticks[0] * 1e4:.0f} against {ticks[1] * 1e4:.0f} us, with its share of the commit)"
    yield Row("one action among 100,000 records against 100", figure, "<= 1.5x", ratio <= 1.5)


def memory() -> Iterator[Row]:
    def peaks(ticks: int) -> list[float]:
        run = watched(start("market", residents=100).repository.location, ticks)
        return [run.host_peak, run.worker_peak]

    for process, short, long in zip(("host", "worker"), peaks(1_000), peaks(10_000), strict=True):
        figure = f"{long / short:.2f}x ({long:.0f} against {short:.0f} MB)"
        yield Row(
            f"peak memory of the {process}, 10,000 ticks against 1,000", figure, "flat (<= 1.1x)", long <= 1.1 * short
        )


def startup() -> Iterator[Row]:
    branch, command = start("market"), Path(sys.executable).with_name("worldcode")
    branch.run(20)
    for args, target in ((["--help"], 0.25), (["state", "--repo", branch.repository.location], 0.5)):
        times = [
            seconds(lambda line=[command, *args]: subprocess.run(line, capture_output=True, check=True))
            for _ in range(11)
        ]
        yield Row(f"`worldcode {args[0]}`", f"{median(times):.2f} s", f"<= {target} s", median(times) <= target)
