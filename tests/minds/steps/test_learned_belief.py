"""A learned program as an agent's belief. The replies are scripted."""

import json
from pathlib import Path

import pytest

import worldcode
from support.harness import InProcess
from support.household import HOUSE, cast, lesson, shown
from support.model_server import ModelServer, plan, step

LEARNED = 'simulate = "learned"\nmacroturn = 2'
FOUND = "It predicts these ticks wrongly:"


def advance(line):
    return f"""
@predict
def advance(world, action):
    seen, names = loaded(world.seen), [call["action"] for call in action]
    {line}
    world.seen = stored(seen)
"""


RIGHT, EAGER = advance('seen["cash"] += names.count("work")'), advance('seen["cash"] += 1')
THRIFTY = """
from worldcode.lang import Record, correct, predict, require, view
class World(Record):
    cash: int = 0
@correct
def notice(world, observation): world.cash = observation["cash"]
@predict
def advance(world, action):
    for call in action:
        world.cash += -call["args"]["amount"] if call["action"] == "spend" else 1
        require(world.cash >= 0, "too dear")
@view
def expect(world, ctx): return {"cash": world.cash, "place": "hall"}
"""


@pytest.fixture
def serve():
    servers = []

    def serve(plans, patches):
        def script(request):
            if request.form == "patch":
                return {"why": "", "patch": patches(request)}
            return plans(request) if request.form == "plan" else lesson(request)

        servers.append(ModelServer(script))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


def rest_then_work(request):
    return plan(step("do-nothing"), step("work"))


def in_turn(*patches):
    """By the draft that the prompt says was the last, so that a reply depends on the prompt alone."""
    return lambda request: patches[next((n for n in (1, 2) if f'"draft": {n}' in request.prompt), 0)]


def told(branch, agent="a"):
    return {row["tick"]: "; ".join(row["belief"]) for row in branch.trace(agent) if row["belief"]}


def test_a_surprise_brings_a_patch_that_is_its_agents_own_and_a_resume_asks_the_same(start, serve, capsys, monkeypatch):
    patches, histories = in_turn(EAGER, "def (", RIGHT), []
    for lengths in ([4], [1, 3]):
        server = serve(rest_then_work, lambda request: patches(request) if request.agent == "a" else "")
        main = start(HOUSE, cast(server, "*", LEARNED))
        for ticks in lengths:
            main.run(ticks)
        histories.append((main.commit, sorted(request.prompt for request in server.requests)))
    assert histories[0] == histories[1] and main.replay().ok
    assert list(told(main)) == [2] and told(main)[2].split("; ") == [
        "it mispredicted this tick, and predicts 1 of the last 2",
        "a patch was refused: it breaks the prediction of tick 1",
        "a patch was refused: <patch>:1: an error",
        "a patch was kept, which predicts 2",
    ]
    assert list(told(main, "b")) == [2, 4] and told(main, "b")[4].endswith("2 of the last 4; it gave up")
    assert all(one == {"by": "learned"} for row in main.trace("a") for one in row["simulations"])
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    printed = InProcess(capsys, monkeypatch)("--repo", main.repository.location, "trace", "a", "--brief")
    assert "  belief: a patch was kept, which predicts 2\n" in printed and "failed" not in printed

    worldcode.record_agent(main, "a", "a.jsonl")
    recorded = json.loads(Path("a.jsonl").read_text())["transitions"][1]
    (miss,) = shown(next(one for one in server.requests if one.form == "patch" and one.agent == "a"), FOUND)
    assert all(miss[part] == recorded[part] for part in ("observation", "action", "next_observation"))


def test_useless_patches_are_refused_and_asking_and_remembering_are_bounded(start, serve):
    useless = in_turn(advance("pass"), advance("while True: pass"), "import os")
    server = serve(lambda request: plan(step("work", 20)), useless)
    main = start(HOUSE, cast(server, mind='simulate = "learned"\nmacroturn = 20', rest="[limits]\naction_fuel = 9000"))
    main.run(18)
    assert told(main)[1].count("a patch was refused") == 3 and "kept" not in told(main)[1]
    assert sum(request.form == "patch" for request in server.requests) == 3
    assert told(main)[18] == "it mispredicted this tick, and predicts 0 of the last 16"


def test_a_file_is_read_once_at_init_and_can_foresee_a_refusal(start, serve, tmp_path):
    replies = [plan(step("work"), step("spend", amount=12)), plan(step("work"), step("spend", amount=11))]
    server, file = serve(lambda request: replies.pop(0), None), tmp_path / "mine.py"
    file.write_text(THRIFTY, encoding="utf-8-sig", newline="\r\n")
    scenario = cast(server, mind=f'{LEARNED}\nbelief = "../mine.py"')
    main = start(HOUSE, scenario)
    file.unlink()
    assert main.run(2).refused == 0 and main.view("a")["cash"] == 0 and not told(main)
    assert main.trace("a")[0]["simulations"] == [{"by": "learned", "step": 2, "refused": "too dear"}, {"by": "learned"}]

    with pytest.raises(worldcode.UsageError, match=r"mine\.py"):
        start(HOUSE, scenario)
    with pytest.raises(worldcode.UsageError, match='needs simulate = "learned"'):
        start(HOUSE, scenario.replace("learned", "belief"))
    file.write_text(THRIFTY + "import os")
    with pytest.raises(worldcode.WorldError, match=r"mine\.py:14: "):
        start(HOUSE, scenario)
