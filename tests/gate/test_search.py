"""What the search finds, and what approval relies on."""

import pytest

from worldcode import HistoryError
from worldcode.proposals import proposal_log

TANK = """
class World(Record):
    level: Annotated[int, Field(ge=0, le=60)] = 0

@agents
def everyone(world):
    return ["a", "b", "c"]

@action
def fill(world, ctx, litres: Annotated[int, Field(ge=1, le=4)]):
    require(world.level + litres <= 60, "full")
    world.level += litres

@action
def empty(world, ctx):
    world.level = 0
"""


@pytest.mark.parametrize("seed", range(3))
def test_it_drives_a_number_to_a_bound_that_random_play_keeps_away_from(start, seed):
    patch = '@action\ndef top_up(world, ctx):\n    require(world.level > 58, "not nearly full")\n    world.level += 2'
    proposal = start(TANK, seed=seed).propose(patch)
    assert proposal.status == "refused"
    assert "must be at most 60" in proposal.stages[4]["summary"]


def test_the_order_of_arguments_does_not_reach_the_id(start):
    def commit(args):
        return start("market").run(1, actions=[{"tick": 1, "agent": "r0", "action": "pay", "args": args}]).commit

    assert commit({"to": "r1", "amount": 5}) == commit({"amount": 5, "to": "r1"})


@pytest.mark.parametrize(
    ("hidden", "status"), [("RENT = 1", "pending"), ("def money_in_town(world):\n    return world.minted", "refused")]
)
def test_a_forged_report_lands_nothing(start, hidden, status):
    """The stored report shows a harmless patch, and the stored text is another."""
    main = start("market", "[patches]\neffort = 0.02")
    shown = main.propose("RENT = 19")._record
    forged = proposal_log.draft(main.commit, hidden, "trust me", None)
    report = {key: value for key, value in shown.items() if key not in {*forged, "status", "decisions"}}
    proposal_log.save(main._store, "main", forged, report)
    before = main.commit
    with pytest.raises(HistoryError):
        main.proposal(forged["id"]).approve()
    assert (main.commit, main.proposal(forged["id"]).status) == (before, status)
    assert "RENT = 19" not in main.proposal(forged["id"]).diff
