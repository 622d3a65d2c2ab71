"""The gate and the run hold few copies of a bulky state at a time, and come to what they would with many."""

import math

import pytest

from support.harness import EXAMPLES
from worldcode.engine.worker import Worker
from worldcode.gate import schedule, search
from worldcode.gate.favours import plays, stage
from worldcode.history import writer
from worldcode.protocol.requests.sessions import CloseSession, MigrateSession, OpenSession

SCENARIO = "[params]\nresidents = 300\n[patches]\neffort = 0.02"
PATCH = EXAMPLES / "market" / "patches" / "pass_share_bread.py"


@pytest.mark.slow
def test_a_patch_gets_the_same_report_and_commit_with_fewer_copies(start, monkeypatch, quick_gate):
    monkeypatch.setattr(search, "_LARGE_STATE", 0)
    exchange, copies, counts = Worker.exchange, set(), []

    def counting(worker, request, addressee):
        if isinstance(request, MigrateSession) or (isinstance(request, OpenSession) and len(request.state) > 5_000):
            copies.add((worker, request.number))
        elif isinstance(request, CloseSession):
            copies.discard((worker, addressee))
        counts.append(sum(holder.alive for holder, _ in copies))
        return exchange(worker, request, addressee)

    def patched_history(name):
        branch = main.fork(name)
        (proposal,) = branch.proposals()
        counts.clear()
        # The patch lands in the middle of a run, whose worker holds the state too.
        branch.run(3, progress=lambda now: now.tick == 1 and proposal.approve())
        assert [entry["kind"] for entry in branch.log()[:3]] == ["tick", "patch", "tick"]
        return branch.commit, branch.proposals()[0].stages, max(counts)

    main = start("market", SCENARIO)
    main.propose(PATCH, agent="r5")
    monkeypatch.setattr(Worker, "exchange", counting)
    with monkeypatch.context() as lavish:
        lavish.setattr(schedule, "most_for_a_lane", lambda starts, effort: math.inf)
        *usual, usual_copies = patched_history("usual")
    for module in (search, plays, stage, writer):
        monkeypatch.setattr(module, "BULKY_STATE", 5_000)
    *frugal, frugal_copies = patched_history("frugal")
    assert frugal == usual
    assert frugal_copies == 2 < usual_copies
