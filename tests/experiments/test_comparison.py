"""Arms whose metrics have different keys, and what did not count in each."""

import pytest

from worldcode import HistoryError, UsageError
from worldcode.experiments.comparison import Comparison, RunOutcome, uncounted_by_arm
from worldcode.history.metrics import Sample
from worldcode.protocol.uncounted import Uncounted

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


def test_a_difference_that_the_first_seed_lacks_is_still_found(main):
    arms = {"a": {}, "b": {"proposal": main.propose("RISK = 0.6", amend=True).id}}
    changes = main.compare(arms, seeds=12, ticks=1)["arms"]["b"]["metrics"][0]["by_seed"]
    same, differs = changes.index(0), changes.index(-5)
    assert main.compare(arms, seeds=[same, differs], ticks=1)["arms"]["b"]["divergence"]["seed"] == differs


def test_seeds_and_proposals_that_would_mislead_are_refused(main):
    for seeds in ([1, 2, 1], iter([3, 3]), [1, True], [1.0], "12", 2.5, True, []):
        with pytest.raises(UsageError, match="seed"):
            main.compare({"a": {}, "b": {}}, seeds=seeds, ticks=1)
    stale, refused = main.propose("RISK = 0.8", amend=True), main.propose("RISK = (")
    main.propose("RISK = 0.7", amend=True).approve()
    for proposal, words in ((stale, "another program"), (refused, "refused by the gate"), ("0123abcd", "0123abcd")):
        with pytest.raises((HistoryError, UsageError), match=words):
            main.compare({"a": {}, "b": {"proposal": proposal}}, seeds=1, ticks=1)


def test_whatif_says_what_did_not_count_on_each_branch(main, wc):
    main.run(2)
    options = "--at", 0, "--intervene", "world.broken = True", "--repo", main.repository.location
    shown = wc("whatif", "side", *options)
    assert "did not count, main: nothing" in shown and "did not count, side: 4 faulted actions" in shown


def test_runs_are_paired_by_seed_in_whatever_order_they_come():
    totals = {("a", 1): 10, ("a", 2): 20, ("a", 3): 90, ("b", 3): None, ("b", 2): 23, ("b", 1): 11}
    outcomes = [
        RunOutcome(arm, seed, Sample(None if total is None else {"total": total}), Uncounted(faults=seed))
        for (arm, seed), total in totals.items()
    ]
    comparison = Comparison(outcomes)
    (row,) = comparison.rows(comparison.metrics[0], [])
    control, arm = row.pairings.values()
    assert (control.runs, control.mean, control.difference["by_seed"]) == (3, 40, [])
    assert (arm.runs, arm.paired_means, arm.difference["by_seed"]) == (2, (15, 17), [1, 3, None])
    assert uncounted_by_arm(outcomes)["b"]["faults"] == 6
