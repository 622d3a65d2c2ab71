"""Repositories as earlier releases wrote them. Every release must read them whole, replay them and go on with them.

If one of these fails, mend the code or add a migration. The folders under frozen/ are never made again.
"""

import json
import os
import shutil

import pytest

import worldcode
from frozen.garden.replies import scripted
from frozen.make import GARDEN, own_secret
from worldcode_library import FORMAT
from worldcode_vm import SEMANTICS

FORMATS = sorted(GARDEN.parent.glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, folder):
    if request.param == "sqlite":
        return str(shutil.copy(folder / "store.sqlite", "frozen.worldcode"))
    server = request.getfixturevalue("postgres")
    url = server.database()
    server.sql(url, (folder / "store.sql").read_text())
    return url


def as_much_as(then, now):
    """`now`, less the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_much_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_much_as, then, now))
    return now


def test_there_is_one_for_the_present_format_and_semantics():
    assert f"format-{FORMAT}-semantics-{SEMANTICS}" in [folder.name for folder in FORMATS]


def test_it_opens_verifies_and_replays_and_each_command_answers_as_it_did(wc, folder, place):
    answers = json.loads((folder / "answers.json").read_text())
    assert answers["verify"]["ok"] and answers["replay --all"]["ok"] and len(answers["branches"]) == 7
    assert [found["status"] for found in answers["review"]] == ["committed", "refused", "rejected", "pending"]
    assert answers["skills list"][0]["status"] == "verified" and "a spade" in json.dumps(answers["memories ada dear"])
    for line, then in answers.items():
        assert as_much_as(then, wc.json(*line.split(), "--repo", place)) == then, line


def test_its_counterexample_replays(folder):
    with worldcode.open(shutil.copy(folder / "store.sqlite", "frozen.worldcode")) as repo:
        (refused,) = [proposal for proposal in repo.branch("main").proposals() if proposal.counterexample]
        replay = refused.replay_counterexample().to_json()
    assert replay["reproduced"] and len(replay["ticks"]) == len(refused.counterexample["script"]["ticks"])


def test_it_goes_on_with_its_memories_its_proposal_and_its_sweep(place, serve):
    own_secret(os.environ["XDG_STATE_HOME"])
    server = serve(scripted)
    with worldcode.open(place) as repo:
        main = repo.branch()
        before, remembered = main.metrics()[-1]["club"], main.memories("ada")
        assert main.proposals()[-1].approve().status == "committed"
        assert main.run(3, base_url=server.url).ok == 9 and main.metrics()[-1]["club"] == before + 9
        assert any(memory["text"] in server.requests[0].prompt for memory in remembered)
        assert main.replay().ok and repo.verify().ok
        heads, server.requests = repo.branches(), []
        assert worldcode.sweep(GARDEN / "fees.toml", place, base_url=server.url).ok
        assert repo.branches() == heads and server.requests == []
