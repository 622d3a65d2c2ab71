"""A store, in frozen/corrected-faults, whose histories met faults of the VM that have since been corrected."""

import json
import os
import shutil
from pathlib import Path

import pytest

import worldcode
from frozen.make import own_secret

FROZEN = Path(__file__).parents[1] / "frozen" / "corrected-faults"
RECORDED = ["rain", "fire 3", "fire 3", "fire 4", "fire 4"]  # today, each fire would be there once


@pytest.fixture
def repo():
    own_secret(os.environ["XDG_STATE_HOME"])
    with worldcode.open(shutil.copy(FROZEN / "store.sqlite", ".worldcode")) as opened:
        yield opened


def test_it_opens_whole_and_replay_names_the_first_tick_that_differs(repo, wc):
    assert repo.verify().ok and repo.branch("dedupe").state()["known"] == RECORDED
    dedupe, main, queue = sorted(wc.json("replay", "--all", code=1)["branches"], key=lambda row: row["branch"])
    assert main["ok"] and main["commit"] == repo.branch().commit and not main["hint"]
    assert (dedupe["divergence"]["tick"], dedupe["divergence"]["path"]) == (3, "state.known.2")
    assert queue["divergence"]["tick"] == 3 and "during a loop" in queue["divergence"]["replayed"]
    for branch in ("dedupe", "queue"):
        said = " ".join(wc("replay", branch, code=1).split())
        assert "at tick 3" in said and "CHANGELOG.md" in said
    wc("report", "queue", "-o", "report.html", code=1)
    assert "CHANGELOG.md" in Path("report.html").read_text()


def test_it_goes_on_from_what_was_recorded(repo):
    dedupe = repo.branch("dedupe")
    assert dedupe.run(2).ok == 2 and dedupe.state()["known"] == RECORDED and repo.verify().ok


def test_a_rule_that_now_fails_can_be_patched_and_the_run_goes_on(repo):
    queue = repo.branch("queue")
    with pytest.raises(worldcode.WorldError, match="during a loop"):
        queue.run(1)
    source = (FROZEN / "world.py").read_text().replace("for name in world.turns:", "for name in list(world.turns):")
    assert queue.propose(source, "loop over a copy", whole=True, effort=0.02).approve().status == "committed"
    assert queue.run(2).ok == 2 and queue.tick == 8


def test_questions_about_past_states_get_the_recorded_ones(repo, wc):
    assert repo.find("len(world.known) == 3", "dedupe")["tick"] == 3
    Path("more.py").write_text("@metric\ndef total(world):\n    return len(world.known) + sum(world.turns.values())")
    for name in ("dedupe", "queue"):
        states = [repo.branch(name).state(tick) for tick in range(7)]
        expected = [len(state["known"]) + sum(state["turns"].values()) for state in states]
        assert [row["total"] for row in wc.json("measure", "more.py", name)] == expected
    wc("record", "dedupe", "--agent", "ada", "-o", "ada.jsonl")
    episodes = map(json.loads, Path("ada.jsonl").read_text().splitlines())
    assert [step["next_observation"] for episode in episodes for step in episode["transitions"]] == [1, 1, 3, 5, 5, 5]


@pytest.mark.parametrize("name", ["dedupe", "queue"])
def test_what_needs_the_ticks_themselves_says_that_it_cannot_have_them(repo, name):
    branch = repo.branch(name)
    for ask in (lambda: branch.why("known"), lambda: branch.whatif("other", 1, seed=5)):
        with pytest.raises(worldcode.HistoryError, match=r"(?s)tick 3 again.*CHANGELOG\.md"):
            ask()
    assert "other" not in [row["name"] for row in repo.branches()]


def test_the_ticks_after_the_fault_can_still_be_asked_about(repo):
    dedupe = repo.branch("dedupe")
    assert [row["tick"] for row in dedupe.why("log", since=5)] == [5, 6]
    assert dedupe.whatif("same", 4).divergence is None
