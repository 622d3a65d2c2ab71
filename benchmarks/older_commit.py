"""This checkout against an older commit of worldcode, which is taken from the repository's own git history."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from .timing import Row, paired

ROOT = Path(__file__).parents[1]
BASELINE = "99779aa"
RESIDENTS = 10_000
TICKS = 14  # rent is due twice in them

# Both sides run this, in a process that imports worldcode from the folder that it is given.
_TIME_THE_MARKET = """
import sys, tempfile, time
import worldcode

root, residents, ticks = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
assert worldcode.__file__.startswith(root), f"{worldcode.__file__} was imported, which is not in {root}"
stamps = []
with tempfile.TemporaryDirectory() as folder:
    with worldcode.init(f"{root}/examples/market", f"{folder}/run.worldcode", params={"residents": residents}) as repo:
        repo.branch().run(ticks + 1, progress=lambda _: stamps.append(time.perf_counter()))
print((stamps[-1] - stamps[0]) / ticks)
"""


def unpack(commit: str) -> Path:
    """Write the files of `commit` into a new folder in the working directory."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        sys.exit(f"this benchmark needs a git clone with the commit {commit}: {archive.stderr.decode().strip()}")
    folder = Path(commit).resolve()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def market_tick(root: Path) -> float:
    """The seconds that a tick of the market takes with the source in `root`. The first, with start-up, is left out."""
    packages = os.pathsep.join(str(root / folder) for folder in ("", "vm", "artifacts", "library"))
    command = [sys.executable, "-P", "-c", _TIME_THE_MARKET, str(root), str(RESIDENTS), str(TICKS)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": packages}))


def market() -> Iterator[Row]:
    older = unpack(BASELINE)
    ratio, *ticks = paired(lambda: market_tick(older), lambda: market_tick(ROOT), rounds=15)
    before, now = (tick / RESIDENTS * 1e6 for tick in ticks)
    figure = f"{ratio:.2f}x as fast ({now:.1f} against {before:.1f} us an agent-step)"
    yield Row(f"market, {RESIDENTS:,} residents, against commit {BASELINE}", figure, ">= 2x", ratio >= 2)
