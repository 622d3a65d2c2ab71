"""The island with 10,000 residents, under the default limits."""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise

from .timing import Row, start

# In a process of its own, so that the peaks are this run's alone.
_RUN = """
import json, resource, sys, time, worldcode
stamps = []
with worldcode.open(sys.argv[1]) as repo:
    summary = repo.branch().run(int(sys.argv[2]), progress=lambda _: stamps.append(time.perf_counter()))
worldcode.engine.worker.end_spares()  # only a process that has ended reports its peak
worker = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
host = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([stamps, summary.faults, host, worker]))
"""


def island(residents: int = 10_000, ticks: int = 48) -> Iterator[Row]:
    """Six days take in the market, Friday's rent and the shock. The first tick includes start-up, and is left out."""
    path = start("island", residents=residents).repository.location
    done = subprocess.run([sys.executable, "-c", _RUN, path, str(ticks)], capture_output=True, check=True)
    stamps, faults, host, worker = json.loads(done.stdout)
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    work, mean = f"island, {residents:,} residents", sum(gaps) / len(gaps)
    yield Row(f"{work}, {ticks} ticks", f"{faults} faults", "none, under the default limits", faults == 0)
    yield Row(f"{work}, a tick", f"{mean:.2f} s ({residents / mean:,.0f} agent-steps/s); {max(gaps):.2f} s at most")
    yield Row(f"{work}, peak memory", f"host {host / 1024:.0f} MB, worker {worker / 1024:.0f} MB")
