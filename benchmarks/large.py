"""Single large worlds: under the default limits, and a million residents under one line of them."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import worldcode
from worldcode_library import commits

from .timing import Row, paired, start
from .watching import Cost, watched, watched_command

_MARKET = Path(__file__).parents[1] / "examples" / "market"
_MOST_MB = 2_500_000_000 / 2**20
_MILLION, _RENT_DAY = "market, 1,000,000 residents", 7


def _large(example: str, residents: int, ticks: int) -> Iterator[Row]:
    branch = start(example, residents=residents)
    branch.repository.close()
    before, run = os.path.getsize(branch.repository.location), watched(branch.repository.location, ticks)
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


def _market(residents: int, scale: int) -> tuple[str, Cost]:
    """A new market's repository, and what it cost to make."""
    Path("scenario.toml").write_text(f"limits.scale = {scale}\n[params]\nresidents = {residents}")
    location = f"{residents}.worldcode"
    return location, watched_command("init", "--repo", location)


def _within_memory(work: str, cost: Cost, more: str = "") -> Row:
    return Row(f"{_MILLION}, {work}", f"{cost}{more}", "2.5 GB", cost.peak <= _MOST_MB)


def _patching(location: str) -> list[Row]:
    proposed = watched_command("propose", str(_MARKET / "patches" / "pass_lower_rent.py"), "--repo", location)
    with worldcode.open(location) as repo:
        (proposal,) = repo.branch().proposals()
    approved = watched_command("approve", proposal.id, "--repo", location)
    with worldcode.open(location) as repo:
        assert repo.log(limit=1)[0]["kind"] == "patch", "the patch did not land"
    return [_within_memory("`propose`", proposed), _within_memory("`approve`, which gates it again", approved)]


def _reading_and_resuming(location: str) -> Iterator[Row]:
    for work, *arguments in (
        ("`log`", "log"),
        ("`state`", "state"),
        ("`why` over rent day", "why", "residents.r5.cash", "--since", str(_RENT_DAY)),
    ):
        yield _within_memory(work, watched_command(*arguments, "--repo", location))
    resumed = watched(location, 3)
    with worldcode.open(location) as repo:
        links = commits.ancestry(repo._store, repo.branch().commit)
        snapshot = next(link.tick for link in links if link.snapshot)
    assert snapshot > _RENT_DAY + 1, "no timed tick took a snapshot"
    more = f"; tick {snapshot}, with a snapshot, {resumed.seconds[snapshot - _RENT_DAY - 2]:.1f} s"
    yield _within_memory("resume for 3 ticks", resumed.whole, more)


def million() -> Iterator[Row]:
    """The two sizes take turns to run up to rent day. The other commands start from there, where most is to be read.

    To save minutes, the patch is proposed and approved on a copy while they run. Each keeps about one core busy.
    """
    shutil.copy(_MARKET / "world.py", ".")
    small_start, _ = _market(100_000, 1)
    large_start, made = _market(1_000_000, 10)
    yield _within_memory("`init`", made)
    location, runs = "large.worldcode", []

    def large_tick() -> float:
        runs.append(watched(shutil.copy(large_start, location), _RENT_DAY))
        return fmean(runs[-1].seconds)

    def small_tick() -> float:
        return fmean(watched(shutil.copy(small_start, "small.worldcode"), _RENT_DAY).seconds)

    ratio, large, small = paired(large_tick, small_tick, rounds=5)
    faults = sum(run.faults for run in runs)
    figure = f"{large:.1f} s, {ratio:.1f} times the {small:.2f} s of 100,000; {faults} faults"
    yield Row(f"{_MILLION}, the mean of ticks 2 to {_RENT_DAY}", figure, "12 times", ratio <= 12 and not faults)
    largest = max(runs, key=lambda run: run.whole.peak)
    yield _within_memory(f"a run of {_RENT_DAY} ticks", largest.whole, f"; rent day {largest.seconds[-1]:.1f} s")
    with ThreadPoolExecutor(1) as beside:
        patching = beside.submit(_patching, shutil.copy(location, "copy.worldcode"))
        yield from _reading_and_resuming(location)
        yield from patching.result()
