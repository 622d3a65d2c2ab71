"""Budgets, progress and estimates."""

import json
import os
import pty
import subprocess
import time
from contextlib import suppress

import pytest

import worldcode
from support.harness import COMMAND
from support.model_runs import WORK, scenario
from support.model_server import Raw, late, plan, raw, step
from worldcode.cli.run_output import money

PRICED = "price = { input = 2, output = 8 }\nmax_tokens = 100"


def metered(reply, hidden=0):
    """Counts tokens as a real server roughly does. `hidden` are more, of which the client cannot know."""

    def script(request):
        usage = {"prompt_tokens": len(request.prompt) // 4 + hidden, "completion_tokens": len(json.dumps(reply)) // 4}
        return late(Raw(200, json.dumps(json.loads(raw(reply).body) | {"usage": usage})), 0.005)

    return script


@pytest.mark.parametrize(("kind", "most"), [("calls", 7), ("tokens", 20_000), ("cost", 0.04)])
@pytest.mark.slow
def test_calls_made_at_once_stay_within_a_budget_and_the_run_resumes(start, serve, kind, most):
    script = metered(WORK, hidden=2_000)
    server = serve(script)
    calm, main = (start("market", scenario(server, 10, "concurrency = 10", PRICED)) for _ in range(2))
    whole, server.requests = calm.run(2), []
    for _ in range(2):
        before = len(server.requests)
        with pytest.raises(worldcode.Paused, match=f"--max-{kind}") as raised:
            main.run(2 - main.tick, **{f"max_{kind}": most})
        used = [json.loads(script(request).body)["usage"].values() for request in server.requests[before:]]
        spent = {"calls": len(used), "tokens": sum(map(sum, used)), "cost": sum(2 * a + 8 * b for a, b in used) / 1e6}
        assert 0.8 * most < spent[kind] <= most and raised.value.details[kind] == pytest.approx(spent[kind])
    assert main.run(1).commit == whole.commit and len(server.requests) == whole.calls == 20


def test_a_scenarios_budget_covers_all_runs_until_a_flag_takes_its_place(start, serve):
    server = serve(lambda request: WORK)
    main = start("market", scenario(server, 2, "budget.calls = 5"))
    main.run(2)
    for others in ({}, {"max_tokens": 10**6}):
        with pytest.raises(worldcode.Paused, match="calls = 5, of which 5 is spent"):
            main.run(1, **others)
    assert main.run(1, max_calls=1).tick == 3 and len(server.requests) == 6
    assert main.fork("again", at=0).run(3, max_calls=0).reused == 6


def test_a_budget_that_cannot_be_kept_is_bad_usage(start, serve):
    server = serve(lambda request: WORK)
    main = start("market", scenario(server))
    with pytest.raises(worldcode.UsageError, match="has no price"):
        main.run(1, max_cost=1)
    for odd in ({"max_calls": -1}, {"max_cost": float("nan")}, {"max_tokens": "many"}):
        with pytest.raises(worldcode.UsageError, match="must be a number"):
            main.run(1, **odd)
    assert not server.requests


def test_tokens_are_estimated_where_the_server_counts_none(start, serve):
    reply = Raw(200, json.dumps({"choices": [{"message": {"content": json.dumps(WORK)}}]}))
    main = start("market", scenario(serve(lambda request: reply), 1))
    assert main.run(1).tokens > 200 and main.repository.exchanges()[0]["tokens"]["estimated"]


@pytest.mark.parametrize(("times", "side"), [(8, 0), (1, 1)])
@pytest.mark.slow
def test_an_estimate_calls_nothing_and_is_near_what_the_run_then_spends(start, serve, times, side):
    server = serve(metered(plan(step("work", times), note="I shall work, as I need the money for bread.")))
    main = start("market", scenario(server, 2, model=PRICED))
    for slack in (2.2, 1.5):  # the second time, it has the first run's replies to go by
        sent, estimate = len(server.requests), main.estimate(16)
        assert len(server.requests) == sent and estimate.agents == 2
        summary = main.run(16)
        assert estimate.calls[0] <= summary.calls <= estimate.calls[1]
        assert 0.9 < estimate.tokens[side] / summary.tokens < slack and 0.9 < estimate.cost[side] / summary.cost < slack


@pytest.mark.slow
def test_progress_shows_tick_calls_spend_and_time_left_on_a_terminal_and_in_a_log(start, serve, wc):
    main = start("market", scenario(serve(lambda request: WORK), 2, model="price = { input = 100, output = 200 }"))
    command = "run", "--ticks", "3", "--repo", main.repository.location, "--json"
    assert json.loads(wc(*command))["calls"] == 6 and "tick 1: 2 calls, 30 tokens, cost 0.0040, 0:00:" in wc.err

    ours, theirs = pty.openpty()
    shown, environment = b"", os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([COMMAND, *command], stdout=subprocess.PIPE, stderr=theirs, env=environment) as run:
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", 0) as terminal:
            while part := terminal.read(4096):
                shown += part
        assert json.load(run.stdout)["tick"] == 6
    assert b"3/3" in shown and b"tick 6: 6 calls, 90 tokens, cost 0.0120, 0:00:00 left" in shown


def test_no_sum_that_was_spent_is_shown_as_nothing():
    assert list(map(money, (0, 2e-5, 0.00036, 0.004, 1234.5))) == [
        "0.0000",
        "0.000020",
        "0.00036",
        "0.0040",
        "1,234.5000",
    ]


def test_calls_a_minute_spaces_a_single_runs_requests(start, serve):
    arrivals = []
    server = serve(lambda request: arrivals.append(time.monotonic()) or WORK)
    main = start("market", scenario(server, agents=4, top="calls_per_minute = 600"))
    main.run(1)  # so that the time to start is not taken for a wait
    arrivals.clear()
    began = time.monotonic()
    main.run(2)
    assert len(arrivals) == 8
    assert all(arrival - began >= 0.1 * number for number, arrival in enumerate(arrivals))
