"""What a reviewer is shown of a patch."""

import re

import pytest

from worldcode import HistoryError

WORLD = """
TAX = 0
FROM = 3

class Person(Record):
    cash: Secret[int] = 0

class World(Record):
    people: dict[str, Person] = {"a": Person(), "b": Person(), "c": Person()}
    luck: float = 0.0

@agents
def everyone(world):
    return list(world.people)

@rule
def tax(world, ctx):
    world.luck += ctx.random.random()
    if ctx.tick >= FROM:
        world.people["a"].cash -= TAX
        world.people["b"].cash += TAX

@metric
def cash(world):
    return {name: person.cash for name, person in world.people.items()}

@metric
def gap(world):
    return world.luck + world.people["b"].cash - world.people["a"].cash
"""


@pytest.fixture
def main(start):
    main = start(WORLD, "seed = 2\n[patches]\neffort = 0.02")
    main.run(5)
    return main


def test_impact_pairs_the_seeds_and_names_winners_losers_and_the_first_past_tick(main):
    head, impact = main.commit, main.propose("TAX = 2").impact(ticks=10, seeds=3)
    assert impact["seeds"] == [2, 1, 3]
    (gap,) = impact["metrics"]
    assert gap["by_seed"] == pytest.approx([40, 40, 40])
    winners, losers = [{"agent": "b", "difference": 20}], [{"agent": "a", "difference": -20}]
    assert impact["agents"] == [{"metric": "cash", "winners": winners, "losers": losers, "unchanged": 1}]
    assert impact["divergence"]["tick"] == 6
    assert impact["past"]["divergence"] == {"tick": 3, "path": "state.people.a.cash", "old": 0, "new": -2}
    assert main.commit == head


def test_a_new_field_and_a_new_metric_are_no_difference(main):
    patch = "class Person(Record):\n    cash: Secret[int] = 0\n    age: int = 1\n@metric\ndef one(world):\n    return 1"
    impact = main.propose(patch).impact(ticks=3, seeds=1)
    assert (impact["divergence"], impact["past"]["divergence"]) == (None, None)


def test_the_past_goes_back_only_as_far_as_the_present_program(main):
    main.propose("FROM = 1").approve()
    main.run(2)
    past = main.propose("TAX = 1").impact(ticks=1, seeds=1)["past"]
    assert (past["from"], past["to"], past["divergence"]["tick"]) == (5, 7, 6)


def test_a_refused_patch_has_no_impact(main):
    with pytest.raises(HistoryError, match="no impact"):
        main.propose("del gap").impact()


@pytest.mark.slow
def test_review_shows_all_that_a_reviewer_needs(main, cli, monkeypatch):
    grab = "@action\ndef grab(world, ctx, n: Annotated[int, Field(ge=1, le=3)]):\n    world.people['a'].cash -= n"
    proposal = main.propose(f"TAX = 2\n{grab}\ndef idle():\n    return 0", "a has\nstatus: approved")
    main.propose("FROM = 4").approve()
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = cli("review", proposal.id, "--ticks", 10, "--seeds", 2, "--repo", "world-0/repo.worldcode").stdout
    assert "\x1b[31m-TAX = 0" in coloured
    assert "\x1b[32m+TAX = 2" in coloured
    lines = [" ".join(line.split()) for line in re.sub("\x1b.*?m", "", coloured).splitlines()]
    for expected in (
        "why: a has status: approved",
        "stale: the program has changed",
        "changed constant TAX",
        "affected rule tax cash, luck, people cash, luck cash",
        "new power: agents can now grab(n: int[ge=1, le=3])",
        "note 6 coverage 1 changed line never ran",
        "patch:6: return 0",
        "Impact on ticks 6 to 15",
        "cash ends higher for 1 of 3 agents: b +20",
        "cash ends lower for 1 of 3 agents: a -20",
        "had it been there for the recorded actions of ticks 1 to 5, the first difference: tick 3",
    ):
        assert any(line.startswith(expected) for line in lines), expected
