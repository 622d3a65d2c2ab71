"""Arms whose metrics have different keys, and what did not count in each."""

import pytest

WORLD = """
from collections import Counter
RISK = 0.9

class World(Record):
    sick: int = 0
    cash: dict[str, int] = {"ada": 5, "ben": 7}
    broken: bool = False

@agents
def everyone(world): return list(world.cash)
@action
def work(world, ctx):
    require(ctx.actor == "ada" or RISK > 0.5, "stay home")
    assert not world.broken
@policy
def busy(seen, ctx): return act("work")
@rule
def spread(world, ctx):
    if ctx.random.random() < RISK:
        world.sick = 5 if RISK > 0.5 else 8
        if RISK < 0.5:
            world.cash.pop("ben", None)

@metric
def sick(world): return world.sick
@metric
def count(world): return dict(Counter(["sick"] * world.sick + ["well"] * (10 - world.sick)))
@metric
def fever(world): return {"sick": 39.5} if world.sick else {}
@metric
def mood(world): return {"calm" if RISK > 0.5 else "riot": True}
@metric
def cash(world): return dict(world.cash)
@metric
def vast(world): return 10**400
@metric
def fragile(world): return 1 / (world.sick - 99)
"""
PATCH = "RISK = 0.4\n@metric\ndef added(world): return 3"


@pytest.fixture
def main(start):
    return start(WORLD, "[patches]\neffort = 0.01")


def test_every_metric_and_key_of_either_arm_has_a_row_with_its_true_n(main, wc):
    proposal = main.propose(PATCH, amend=True)
    impact = proposal.impact(ticks=1, seeds=8, series=True)
    rows = {row.pop("metric"): row for row in impact["metrics"]}
    spared = round(8 - rows["sick"]["arm"])
    assert 1 < spared < 8
    assert rows["count.sick"] | {"notes": None} == rows["sick"] | {"notes": None}
    assert rows["count.sick"]["notes"]["arm"] == f"absent (counted as 0) on {spared} seeds"
    assert (rows["fever.sick"]["arm"], rows["fever.sick"]["difference"]) == (39.5, 0)
    assert rows["fever.sick"]["seeds"] <= 8 - spared
    assert [rows[f"mood.{mood}"]["difference"] for mood in ("calm", "riot")] == [-1, 1]
    assert (rows["cash.ben"]["difference"], rows["cash.ben"]["seeds"]) == (0, spared) and "cash.ada" not in rows
    assert (rows["added"]["control"], rows["added"]["arm"], rows["added"]["seeds"]) == (None, 3, 0)
    assert rows["vast"]["difference"] is None and "too large" in rows["vast"]["notes"]["control"]
    (last,) = impact["series"]["with"]
    assert last["count"]["sick"] == last["sick"] and impact["series_lacking_seeds"] == ["fever", "cash"]
    assert [impact["uncounted"][arm]["refused"] for arm in ("without", "with")] == [0, 8]

    shown = wc("review", proposal.id, "--ticks", 1, "--seeds", 8, "--repo", main.repository.location)
    for words in (f"{spared} of 8 seeds paired", "without: not defined on 8 seeds", "with: 8 refused actions"):
        assert words in shown


def test_an_arm_that_stops_leaves_the_controls_figures_and_faults_are_counted(main):
    arms = {"a": {}, "stops": {"intervene": "world.sick = 99"}, "faults": {"intervene": "world.broken = True"}}
    result = main.compare(arms, seeds=[4, 2], ticks=3)
    row = result["arms"]["stops"]["metrics"][0]
    assert (row["control"], row["arm"], row["seeds"], row["notes"]["arm"]) == (5, None, 0, "unfinished on 2 seeds")
    assert [counts["faults"] for counts in result["uncounted"].values()] == [0, 0, 12]
