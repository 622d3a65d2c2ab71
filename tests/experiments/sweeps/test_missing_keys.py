"""A sweep over metrics whose keys differ from run to run."""

import csv
from pathlib import Path
from statistics import fmean

import pytest

from experiments.sweeps.dice import row
from support.harness import PRELUDE

WORLD = """
from collections import Counter

class World(Record):
    risk: float = 0.9
    sick: int = 0
    cash: dict[str, int] = {"ada": 5, "ben": 7}

@setup
def begin(world, ctx, risk: float = 0.9):
    world.risk = risk

@agents
def everyone(world):
    return list(world.cash)

@rule
def spread(world, ctx):
    if ctx.random.random() < world.risk:
        world.sick = 5 if world.risk > 0.5 else 8
        del world.cash["ben"]

@metric
def sick(world):
    return world.sick

@metric
def count(world):
    return dict(Counter(["sick"] * world.sick + ["well"] * (10 - world.sick)))

@metric
def fever(world):
    return {"sick": 39.5} if world.sick else {}

@metric
def cash(world):
    return dict(world.cash)

@metric
def ages(world):
    return {n + world.sick: 1 for n in range(20)}
"""


@pytest.mark.usefixtures("in_threads")
def test_a_count_lacks_no_run_and_every_other_row_says_what_it_lacks(wc):
    Path("w.py").write_text(PRELUDE + WORLD)
    Path("s.toml").write_text('source = "w.py"\nticks = 1\nseeds = 6\n[arms.a]\n[arms.b]\nparams.risk = 0.4')
    shown = wc("sweep", "s.toml", "--workers", 1, "--runs", "runs.csv", "-o", "s.html")
    result = wc.json("sweep", "s.toml")
    sick = [run["metrics"]["sick"] for run in result["runs"] if run["arm"] == "b"]
    spared = sick.count(0)
    assert 1 < spared < 6

    count = row(result, "count.sick", "b")
    assert count | {"metric": "sick", "note": ""} == row(result, "sick", "b") and count["seeds"] == 6
    fever, ben = row(result, "fever.sick", "b"), row(result, "cash.ben", "b")
    assert (fever["mean"], fever["runs"], fever["note"]) == (39.5, 6 - spared, f"absent on {spared} seeds")
    assert (ben["mean"], ben["runs"]) == (7, spared)
    assert row(result, "ages.27", "b")["mean"] == pytest.approx(1 - spared / 6)
    for text in (shown, Path("s.html").read_text()):
        assert f"absent (counted as 0) on {spared} seeds" in text and "ages (mean)" in text

    with open("runs.csv") as file:
        values = [(r["metric"], r["value"]) for r in csv.DictReader(file) if (r["arm"], r["key"]) == ("b", "sick")]
    assert fmean(int(value) for metric, value in values if metric == "count") == count["mean"]
    assert values.count(("fever", "")) == spared
