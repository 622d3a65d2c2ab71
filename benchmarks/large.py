"""Single large worlds, under the default limits."""

import os
from collections.abc import Iterator
from statistics import fmean

from .timing import Row, start
from .watching import watched


def _large(example: str, residents: int, ticks: int) -> Iterator[Row]:
    branch = start(example, residents=residents)
    branch.repository.close()
    before, run = os.path.getsize(branch.repository.location), watched(branch, ticks)
    work, mean, half = f"{example}, {residents:,} residents", fmean(run.seconds), ticks // 2
    stored = (os.path.getsize(branch.repository.location) - before) / ticks / 2**20
    yield Row(f"{work}, {ticks} ticks", f"{run.faults} faults", "none, under the default limits", run.faults == 0)
    yield Row(
        f"{work}, a tick", f"{mean:.2f} s ({residents / mean:,.0f} agent-steps/s); {max(run.seconds):.2f} s at most"
    )
    yield Row(f"{work}, peak memory", f"host {run.host_peak:.0f} MB, worker {run.worker_peak:.0f} MB")
    halves = f"{fmean(run.resident[:half]):.0f} MB in the first half, {fmean(run.resident[half:]):.0f} in the second"
    yield Row(f"{work}, both after a tick; stored for a tick", f"{halves}; {stored:.2f} MB")


def island() -> Iterator[Row]:
    """Six days take in the market, Friday's rent and the shock."""
    return _large("island", 10_000, 48)


def crowd() -> Iterator[Row]:
    """Two rent days."""
    return _large("market", 100_000, 14)
