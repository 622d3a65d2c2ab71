"""A guide, an author and a critic. The replies are scripted."""

import io
import re

import pytest

from support.household import HOUSE, asked, cast, deeds, shown
from support.model_server import choice


def paired(server, role, critic="judge"):
    tables = f"""
        [models.judge]
        name = "judge"
        base_url = "{server.url}"
        [pairs.two]
        guide = "m"
        author = "m"
        critic = "{critic}"
        candidates = 3
    """
    return cast(server, mind=f'roles.{role} = "two"\nmay_propose = true', rest=tables)


def script(picks, first=None):
    def reply(request):
        number = int(next(iter(re.findall(r"writing candidate (\d)", request.last)), 1))
        if request.form == "pick":
            return {"why": "too timid", "choice": picks.pop(0)}
        return {
            "instruction": {"instruction": "be bold"},
            "plan": first or choice("spend", amount=number),
            "patch": {"why": "more pay", "patch": f"# better\nWAGE = {number + 1}"},
        }[request.form]

    return reply


def test_the_critic_sends_candidates_back_and_then_picks_one(start, serve):
    server = serve(script([0, 2]))
    main = start(HOUSE, paired(server, "plan"))
    main.run(1)
    assert [request.form for request in server.requests] == ["instruction", "plan", "plan", "plan", "pick"] * 2
    assert main.view("a")["cash"] == 8 and [pick["choice"] for pick in main.trace("a")[0]["picks"]] == [0, 2]
    assert {request.body["model"] for request in asked(server, "pick")} == {"judge"}
    assert all("be bold" in request.last for request in asked(server))
    assert ["too timid" in request.last for request in asked(server)] == [False] * 3 + [True] * 3
    assert shown(server.requests[-1], "Candidate 3:")["plan"][0]["args"] == {"amount": 3}


@pytest.mark.parametrize(("picks", "why"), [([0, 0], "took no candidate"), ([4, -1], "from 0 to 3")])
def test_with_no_pick_nothing_is_done_and_that_is_recorded(start, serve, picks, why):
    main = start(HOUSE, paired(serve(script(list(picks))), "plan"))
    assert main.run(1).invalid == 1 and deeds(main) == []
    assert why in main.trace("a")[0]["invalid"][0]


def test_the_same_pair_writes_and_criticises_a_patch(start, serve):
    server = serve(script([3], choice("propose-patch")))
    main = start(HOUSE, paired(server, "patch"))
    main.run(1)
    (proposal,) = main.proposals()
    proposal.approve()
    assert "WAGE = 4" in main.source() and "```\n# better\nWAGE = 2\n```" in server.requests[-1].last


@pytest.mark.parametrize(("role", "first"), [("plan", None), ("patch", choice("propose-patch"))])
def test_a_person_may_be_the_critic(start, serve, monkeypatch, capsys, role, first):
    server = serve(script([], first))
    main = start(HOUSE, paired(server, role, "person"))
    monkeypatch.setattr("sys.stdin", io.StringIO("the last\n7\n0 think bigger\n3\n"))
    assert main.run(1).invalid == 0 and "think bigger" in server.requests[-1].last
    told = capsys.readouterr().err
    assert "begin with a number" in told and "from 0 to 3" in told and "Candidate 3:" in told
    assert "JSON" not in told and "class World" not in told
    assert [pick["choice"] for pick in main.trace("a")[0]["picks"]] == [0, 3]
    assert main.view("a")["cash"] == 7 if role == "plan" else "WAGE = 4" in main.proposals()[0].diff
