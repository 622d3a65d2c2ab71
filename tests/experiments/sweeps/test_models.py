"""Sweeps of model arms, with scripted replies: one budget, one rate limit, and nothing paid for twice."""

import json
import time
from itertools import pairwise
from pathlib import Path

import pytest

import worldcode
from experiments.sweeps.dice import design, row, statuses
from support.model_runs import DOWN, WORK
from support.model_server import Raw, plan, raw
from worldcode import Paused, UsageError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_threads")]


def with_models(server, arms, model=None, **more):
    models = {name: {"name": name, "base_url": server.url, "retries": 0} | (model or {}) for name in ("keen", "idle")}
    return design(arms, models=models, **more)


def test_arms_may_differ_by_model_and_replicates_never_share_a_reply(serve):
    server = serve(lambda request: WORK if request.body["model"] == "keen" else "no JSON")
    arms = {"scripted": {}, "keen": {"model": "keen"}, "again": {"model": "keen"}, "idle": {"model": "idle"}}
    result = worldcode.sweep(with_models(server, arms, seeds=1), workers=2)
    assert statuses(result) == ["finished"] * 3 + ["degenerate"] and "invalid" in result["runs"][3]["reason"]
    assert row(result, "coins.p0", "keen")["difference"] == 4 and result["scripted"] == ["scripted"]
    assert [run["calls"] for run in result["runs"]] == [0, 8, 8, 16]
    assert (result["calls"], result["tokens"]) == (len(server.requests), 15 * len(server.requests))


def test_all_runs_share_the_scenarios_budget_and_the_sweep_resumes_with_more(serve):
    server = serve(lambda request: WORK)
    made = with_models(server, {"a": {"model": "keen"}}, source="dice.toml")
    Path("dice.toml").write_text('world = "dice.py"\n[budget]\ncalls = 13')
    for _ in range(2):
        with pytest.raises(Paused, match="calls = 13") as paused:
            worldcode.sweep(made, workers=2)
        assert len(server.requests) == paused.value.details["calls"] == 13
    with pytest.raises(Paused, match="--max-calls 4"):
        worldcode.sweep(made, workers=2, max_calls=4)
    assert len(server.requests) == 17
    assert worldcode.sweep(made | {"budget": {"calls": 24}}, workers=2)["ok"] and len(server.requests) == 24


def counted_as(tokens):
    """A reply that is slow enough for calls to overlap."""
    usage = {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}
    return Raw(200, json.dumps(json.loads(raw(WORK).body) | {"usage": usage}), delay=0.3)


PRICED = {"price": {"input": 1000, "output": 1000}}  # a thousandth for each token


@pytest.mark.parametrize("budget", [{"max_tokens": 25_000}, {"max_cost": 25}])
def test_a_server_that_counts_more_than_was_foreseen_does_not_let_each_run_pass_the_budget(serve, budget):
    server = serve(lambda request: counted_as(10_000))
    with pytest.raises(Paused, match="could pass the budget") as paused:
        worldcode.sweep(with_models(server, {"a": {"model": "keen"}}, PRICED), workers=3, **budget)
    assert (len(server.requests), paused.value.details["tokens"], paused.value.details["cost"]) == (2, 20_000, 20)


def test_thinking_and_cached_tokens_are_charged_to_the_shared_budget(serve):
    usage = {"prompt_tokens": 300, "completion_tokens": 20, "total_tokens": 10_000, "prompt_cache_hit_tokens": 200}
    server = serve(lambda request: Raw(200, json.dumps(json.loads(raw(WORK).body) | {"usage": usage})))
    model = {"price": {"input": 1000, "output": 1000, "cached": 0}}
    with pytest.raises(Paused, match="could pass the budget") as paused:
        worldcode.sweep(with_models(server, {"a": {"model": "keen"}}, model), workers=1, max_tokens=25_000)
    assert (len(server.requests), paused.value.details["tokens"], paused.value.details["cost"]) == (2, 20_000, 19.6)


def test_what_other_runs_have_only_set_aside_pauses_nothing(serve, new_place):
    server, model = serve(lambda request: counted_as(10)), {"max_tokens": 2000}
    made = with_models(server, {"a": {"model": "keen"}}, model, ticks=1, params={"people": 1})
    result = worldcode.sweep(made, new_place(), workers=3, max_tokens=4000)
    assert statuses(result) == ["finished"] * 3 and result["tokens"] == 30


def test_all_runs_share_one_rate_limit_and_retries_count_against_it(serve):
    arrivals = []

    def script(request):
        arrivals.append(time.monotonic())
        return DOWN if len(arrivals) % 2 else WORK

    began, model = time.monotonic(), {"retries": 50, "backoff": 0}
    made = with_models(serve(script), {"a": {"model": "keen"}}, model, seeds=2, ticks=2, calls_per_minute=600)
    assert worldcode.sweep(made, workers=2)["ok"] and len(arrivals) == 16
    assert all(arrival - began >= 0.1 * number for number, arrival in enumerate(arrivals))
    with worldcode.open() as repo:
        slots = [record.body["next"] for record in repo._store.records("s", "pace")]
    assert len(slots) == 16 and all(later - earlier > 0.099 for earlier, later in pairwise(slots))


def test_an_outage_holds_back_its_arm_alone_and_the_server_may_move(serve, wc):
    down, up = serve(lambda request: DOWN), serve(lambda request: plan())
    design({})
    top = 'source = "dice.py"\nticks = 2\nseeds = 3\n[models.m]\nname = "m"\nretries = 0'
    Path("s.toml").write_text(f'{top}\n[arms.scripted]\n[arms.model]\nmodel = "m"')
    result = wc.json("sweep", "s.toml", "--workers", 1, "--base-url", down.url, code=3)
    assert statuses(result) == ["finished", "paused", "finished", "waiting", "finished", "waiting"]
    assert result["calls"] == 0 and "3 of 6 runs are left" in result["error"]
    assert wc.json("sweep", "s.toml", "--base-url", up.url)["ok"]


def test_a_strangers_models_need_trust(serve, monkeypatch, tmp_path):
    server = serve(lambda request: WORK)
    made = design({"a": {}}, seeds=1, ticks=1, source=None)
    minds = f'[models.m]\nname = "m"\nbase_url = "{server.url}"\n[[minds]]\nmodel = "m"'
    Path("dice.toml").write_text(f'world = "dice.py"\n{minds}')
    worldcode.init("dice.toml").close()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another-user"))
    with pytest.raises(UsageError, match="not made by you"):
        worldcode.sweep(made)
    assert not server.requests and worldcode.sweep(made, trust=True)["calls"] == 2
