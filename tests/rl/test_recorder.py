import importlib.util
import json
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import worldcode


def read(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_an_environment_is_recorded_truly_and_the_same_on_the_same_seed(wc):
    table = pytest.importorskip("gymnasium", reason="needs the extra rl").make("Taxi-v4").unwrapped.P

    def record(*more):
        wc("record", "--env", "Taxi-v4", "--episodes", 5, "--steps", 40, "-o", "out.jsonl", *more)
        return read()

    wandering, planned = record(), record("--plan", "taxi", "--explore", 0.1)
    assert wandering == record() != record("--seed", 9)
    assert sum(one["metadata"]["success"] for one in planned) > sum(one["metadata"]["success"] for one in wandering)
    assert {one["metadata"]["split"] for one in planned} == {"train", "val", "test"}
    for episode in wandering + planned:
        steps = episode["transitions"]
        assert episode["metadata"]["total_reward"] == sum(step["reward"] for step in steps) and len(steps) <= 40
        assert all(one["next_observation"] == other["observation"] for one, other in pairwise(steps))
        for step in steps:
            truth = table[step["observation"]][step["action"]]
            assert truth == [(1.0, step["next_observation"], step["reward"], step["done"])]
    assert "+---------+" in record("--text")[0]["transitions"][0]["observation"]
    worldcode.record_env("Pendulum-v1", "out.jsonl", episodes=1, steps=2)
    assert [len(read()[0]["transitions"][0][part]) for part in ("observation", "action")] == [3, 1]


def test_an_agents_record_is_its_views_and_deeds_cut_where_no_action_made_the_change(start):
    main = start("market")
    main.run(5)
    rich = main.fork("rich", intervene='world.residents["r0"].bread = 9')
    rich.run(2)
    assert worldcode.record_agent(rich, "r0", "out.jsonl", steps=3)["transitions"] == 7
    episodes = [one["transitions"] for one in read()]
    assert list(map(len, episodes)) == [3, 2, 2] and episodes[2][0]["observation"]["me"]["bread"] == 9
    steps = [step for episode in episodes for step in episode]
    assert [step["next_observation"] for step in steps] == [rich.view("r0", tick) for tick in range(1, 8)]
    deeds = [[{"action": row["action"], "args": row["args"]}] for row in rich.actions() if row["agent"] == "r0"]
    assert [step["action"] for step in steps] == deeds


def test_a_failed_recording_harms_no_file(wc):
    wc("init", "market")
    Path("out.jsonl").write_text("earlier")
    assert "no tick" in wc.json("record", "--agent", "r0", "-o", "out.jsonl", code=2)["error"]
    wc("run", "--ticks", 2)
    Path("link").symlink_to(".worldcode")
    for out in (".worldcode", "link", ".worldcode-wal"):
        assert "repository" in wc.json("record", "--agent", "r0", "-o", out, code=2)["error"]
    assert "no agent 'zed'" in wc.json("record", "--agent", "zed", "-o", "out.jsonl", code=2)["error"]
    for bad in (["-o", "."], ["-o", "no/such"], ["-o", "x", "--seed", 1], ["-o", "x", "--env", "Taxi-v4"]):
        wc("record", "--agent", "r0", *bad, code=2)
    assert Path("out.jsonl").read_text() == "earlier" and not list(Path().glob(".*.part"))
    assert wc.json("verify")["ok"]
    assert wc.json("record", "main@1", "--agent", "r0", "-o", "out.jsonl")["transitions"] == 1


def test_a_missing_extra_says_what_to_install(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("worldcode.rl.envs")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "gymnasium", None)  # which is how Python marks a module as missing
    assert importlib.util.find_spec("gymnasium") is None
    with pytest.raises(worldcode.UsageError, match=r"needs gymnasium(.|\n)*pip install '\.\[rl\]'.*git\+URL"):
        worldcode.gym_env("taxi")


@pytest.mark.parametrize("reward", ['world.residents["r1"].cash', '"much"'])
def test_the_gate_runs_a_reward_as_it_runs_a_view(world, reward):
    report = worldcode.check(world(f"@reward\ndef earned(world, ctx): return {reward}", "market"), effort=0.01)
    assert not report["ok"] and "reward earned" in json.dumps(report["stages"])
