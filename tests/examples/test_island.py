"""The island example: its economy, its fork, the lost update that the gate refuses, and a scripted model."""

import pytest

from support.harness import EXAMPLES
from support.model_server import ModelServer, plan, step

ISLAND = EXAMPLES / "island"


@pytest.mark.slow
@pytest.mark.usefixtures("quick_gate")
def test_the_shock_leaves_rent_unpaid_and_a_basic_income_eases_it(start):
    main = start("island", "seed = 7\nparams.residents = 100\npatches.effort = 0.01")
    assert not main.run(100).faults
    income = main.fork("income", at=40, patch=ISLAND / "patches" / "pass_basic_income.py")
    assert not income.run(60).faults
    without, helped = ({row["tick"]: row for row in branch.metrics()} for branch in (main, income))
    assert without[40]["out_of_work"] == 0 and without[41]["out_of_work"] == 33 and without[100]["out_of_work"] == 27
    assert without[100]["fish_price"] < without[40]["fish_price"]
    assert without[100]["arrears"] > 2 * helped[100]["arrears"] > 0
    assert helped[57]["median_savings"] - without[57]["median_savings"] == 125_00
    assert [tick for tick in range(1, 101) if without[tick]["arrears"] != without[tick - 1]["arrears"]] == [40, 96]

    state = main.state()
    accounts = {name: account["cents"] for name, account in state["ledger"]["accounts"].items()}
    assert sum(accounts.values()) == state["ledger"]["supply"] and state["rent_billed"] == 2 * 100 * 180_00
    # The bank has paid twelve nights of interest, on $100 to $400 a head.
    paid, rate = 100 * 50_000_00 - accounts["bank"], 1.035 ** (12 / 365) - 1
    assert 100 * 100_00 * rate < paid < 100 * 400_00 * rate


@pytest.mark.slow
def test_the_gate_refuses_stale_rent_in_both_forms(start):
    main = start("island", params={"residents": 3})
    main.run(39)  # orders stand, and Friday's market is next, so a short search is enough
    for patch, reason, line in (
        ("refuse_stale_rent.py", "only worldcode.parts.ledger itself may change this", ".cents = before[name] - paid"),
        ("refuse_stale_rent_by_transfer.py", "the invariant rent_is_paid_or_owed is broken", "resident.arrears ="),
    ):
        proposal = main.propose(ISLAND / "patches" / patch, effort=0.01)
        problem = next(stage for stage in proposal.stages if stage["ok"] is False)["problems"][-1]
        assert proposal.status == "refused" and reason in problem["message"] and line in problem["code"]


def test_a_scripted_model_trades_and_revises_its_order(start):
    def reply(request):
        if request.agent == "r0":  # its fish are in escrow when it makes the second offer
            return plan(step("offer", fish=2, cents_each=9_00 if request.tick < 2 else 5_00))
        return plan(step("work", 4), step("bid", 4, fish=2, cents_each=7_00))

    server = ModelServer(reply)
    try:
        main = start("island", params={"residents": 2})
        summary = main.run(8, model="scripted", base_url=server.url)
    finally:
        server.stop()
    assert (summary.ok, summary.refused, summary.faults) == (16, 0, 0)
    assert [row["text"] for row in main.events()] == ["you bought 2 fish at 600 cents", "you sold 2 fish at 600 cents"]
    first = server.requests[0].prompt
    assert "3.5% a year" in first and "day 1, Monday 08:00" in first
    assert len([request for request in server.requests if request.agent == "r0"]) == 8  # its belief turned none down
