"""Every form of a sweep's result shows, by arm, what did not count. The replies are scripted."""

import csv
import json
import re
from pathlib import Path

import pytest

import worldcode
from experiments.sweeps.dice import design
from support.model_runs import WORK
from support.model_server import with_usage

NOTHING = {"invalid": 0, "faults": 0, "refused": 0, "failed_calls": 0, "cut_prompts": 0}


def invalid_by_arm(file):
    return {(row["arm"], row["invalid"]) for row in csv.DictReader(Path(file).read_text().splitlines())}


def test_replies_that_one_arm_lost_show_in_the_table_json_csv_and_page(serve, wc, in_threads):
    server = serve(lambda request: "no JSON" if (request.body["model"], request.tick) == ("flaky", 2) else WORK)
    design({})
    arms = '[arms.good]\nmodel = "good"\n[arms.flaky]\nmodel = "flaky"'
    Path("s.toml").write_text(f'source = "dice.py"\nticks = 2\nseeds = 2\nparams.people = 1\n{arms}')
    sweep = "sweep", "s.toml", "--base-url", server.url, "--workers", 1
    wc(*sweep, "-o", "s.csv", "--runs", "runs.csv")
    assert "did not count, good: nothing" in wc.out and "did not count, flaky: 2 invalid replies" in wc.out
    assert invalid_by_arm("s.csv") == {("good", "0"), ("flaky", "2")}
    assert invalid_by_arm("runs.csv") == {("good", "0"), ("flaky", "1")}
    wc(*sweep, "-o", "s.html", "--json")
    assert json.loads(wc.out)["uncounted"] == {"good": NOTHING, "flaky": NOTHING | {"invalid": 2}}
    assert re.search(r'What did not count.*<td>flaky</td><td class="n">2<', Path("s.html").read_text(), re.DOTALL)


def test_a_prompt_that_the_server_cut_counts_though_its_tick_was_never_committed(serve, in_threads):
    server = serve(lambda request: with_usage(WORK, {"prompt_tokens": 1024, "completion_tokens": 5}))
    made = design({"a": {}}, source="one.toml", seeds=1, params={"people": 1000})
    with Path("dice.py").open("a") as world:
        world.write("@view\ndef look(world, ctx): return {'coins': dict(world.coins)}\n")
    Path("one.toml").write_text('world = "dice.py"\nmodels.m.name = "m"\n[[minds]]\nagents = "p0"\nmodel = "m"')
    with pytest.raises(worldcode.Paused, match="cut") as paused:
        worldcode.sweep(made, base_url=server.url)
    assert paused.value.details["uncounted"] == {"a": NOTHING | {"cut_prompts": 1}}
