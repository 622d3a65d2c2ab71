"""How many seeded faults the gate catches, and how long it takes.

The corpus is our own, and model-labelled. Each file holds patches for the example of the same name. A patch starts
at a line `# fault KIND: what is wrong` or `# correct: what it does`.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .timing import Row, seconds, start

_SEEDS = (0, 1, 2)
_COMMAND = Path(sys.executable).with_name("worldcode")


class Sample(NamedTuple):
    world: str
    kind: str  # of fault, or "" for a correct patch
    label: str
    patch: str


def corpus() -> Iterator[Sample]:
    for path in sorted(Path(__file__).with_name("corpus").glob("*.txt")):
        parts = re.split(r"^# (?:fault ([\w -]+)|correct): (.*)\n", path.read_text(), flags=re.MULTILINE)
        for kind, label, patch in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            yield Sample(path.stem, kind or "", label, patch)


def catch_rate() -> Iterator[Row]:
    tried: Counter[str] = Counter()
    wrong: Counter[Sample] = Counter()
    samples = list(corpus())
    for sample in samples:
        for seed in _SEEDS:
            branch = start(sample.world, seed)  # a new one each time, so that no earlier counterexample helps
            branch.run(5)
            failed = [stage for stage in branch.propose(sample.patch).stages if stage["ok"] is False]
            branch.repository.close()
            if sample.kind and failed and "counterexample" not in failed[0]:
                raise AssertionError(f"{sample.label}: refused, but not for its fault: {failed[0]['summary']}")
            tried["faults" if sample.kind else "correct"] += 1
            wrong[sample] += bool(failed) != bool(sample.kind)
    missed, refused = (sum(n for sample, n in wrong.items() if bool(sample.kind) is side) for side in (True, False))
    rate, seeds = 1 - missed / tried["faults"], len(_SEEDS)
    figure = f"{rate:.1%} ({tried['faults'] - missed} of {tried['faults']})"
    yield Row(f"gate: {tried['faults'] // seeds} faults on {seeds} seeds, caught", figure, ">= 95%", rate >= 0.95)
    yield Row(
        f"gate: {tried['correct'] // seeds} correct patches on {seeds} seeds, refused", str(refused), "0", not refused
    )
    for sample, times in (+wrong).items():
        yield Row(
            f"gate {'missed' if sample.kind else 'refused'}: {sample.world}, {sample.label}",
            f"on {times} of {seeds} seeds",
        )


def _times(residents: int, target: float) -> Iterator[Row]:
    """The whole `propose` command, start-up included."""
    branch = start("market", residents=residents)
    branch.run(5)
    times: dict[bool, list[float]] = {True: [], False: []}
    for number, sample in enumerate(sample for sample in corpus() if sample.world == "market"):
        Path("patch.py").write_text(sample.patch)
        line = [
            _COMMAND,
            "propose",
            "patch.py",
            "--repo",
            branch.repository.location,
            "-b",
            branch.fork(f"b{number}").name,
        ]
        times[bool(sample.kind)].append(seconds(lambda line=line: subprocess.run(line, capture_output=True)))
    correct, faulty = median(times[False]), median(times[True])
    figure = f"{correct:.1f} s for a correct patch (slowest {max(times[False]):.1f}), {faulty:.1f} s for a faulty one"
    yield Row(
        f"gate: median time, market with {residents:,} residents",
        figure,
        f"< {target} s",
        max(correct, faulty) < target,
    )


def small_world() -> Iterator[Row]:
    return _times(12, 3)


def large_world() -> Iterator[Row]:
    return _times(10_000, 10)
