"""Runs a branch or a command in a process of its own, so that the memory that it reports is that run's alone."""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import psutil

import worldcode
from worldcode.engine.worker import end_spares


class Cost(NamedTuple):
    seconds: float
    peak: float  # MB, of the host and all its workers at one moment

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.peak:.0f} MB"


class Watched(NamedTuple):
    """The first tick includes start-up, and is left out of `seconds`. Memory is in MB."""

    whole: Cost
    seconds: list[float]  # for each tick
    resident: list[float]  # of host and worker together, after each tick
    host_peak: float
    worker_peak: float
    faults: int


def _sampled(command: list[str], output: IO[bytes] | int, folder: Path | None = None) -> Cost:
    """Run a process, which must succeed, and sample its memory and its children's twenty times a second."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=output, cwd=folder) as host:
        while host.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in (host, *host.children())))
            time.sleep(0.05)
        if host.returncode:
            raise subprocess.CalledProcessError(host.returncode, command)
    return Cost(time.perf_counter() - began, peak / 2**20)


def watched(location: str, ticks: int) -> Watched:
    """Run the main branch of the repository at `location`."""
    command = [sys.executable, "-m", __name__, os.path.abspath(location), str(ticks)]
    with TemporaryFile() as output:
        whole = _sampled(command, output, Path(__file__).parents[1])
        output.seek(0)
        return Watched(whole, *json.load(output))


def watched_command(*arguments: str) -> Cost:
    """Run a worldcode command."""
    return _sampled([str(Path(sys.executable).with_name("worldcode")), *arguments], subprocess.DEVNULL)


def _watch(location: str, ticks: int) -> tuple[object, ...]:
    """The fields of a Watched that the run's own process knows."""
    stamps, resident, processes = [], [], [psutil.Process()]

    def note(_: object) -> None:
        processes[1:] = processes[1:] or processes[0].children()
        resident.append(sum(process.memory_info().rss for process in processes) / 2**20)
        stamps.append(time.perf_counter())

    with worldcode.open(location) as repo:
        faults = repo.branch().run(ticks, progress=note).faults
    end_spares()  # only a process that has ended reports its peak
    # The host's own ru_maxrss would count the process that started it.
    host = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    peaks = int(host.split()[1]) / 1024, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    return [later - earlier for earlier, later in pairwise(stamps)], resident, *peaks, faults


if __name__ == "__main__":
    print(json.dumps(_watch(sys.argv[1], int(sys.argv[2]))))
