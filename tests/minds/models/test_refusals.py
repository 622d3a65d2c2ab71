"""An error that belongs to one prompt costs one turn. Any other stops the run, and costs none."""

import json

import pytest

import worldcode
from support import model_server as servers
from support.model_runs import KEY, WORK, scenario
from support.model_server import Raw, choice, error, word_counts
from worldcode.minds.models.failures import Complaint

REFUSALS = [
    ("PROHIBITED_CONTENT", servers.GEMINI_NO_MESSAGE),
    ("Content Exists Risk", servers.DEEPSEEK_RISK),
    ("data_inspection_failed", servers.QWEN_INSPECTION),
    ("invalid_prompt", servers.OPENAI_INVALID_PROMPT),
    ("Request blocked", servers.OPENROUTER_BLOCKED),
    ("(refusal) The provider declined", servers.OPENROUTER_REFUSAL),
    ("Provider returned error", servers.OPENROUTER_IN_CHOICE),
    ("output limit was reached", servers.AZURE_REPLY_LIMIT),
    ("json_validate_failed", servers.groq_invalid_json("insufficient balance, and too long")),
    ("451 nobody has listed [key]", error(451, f"nobody has listed {KEY}")),
    ("500 cannot parse", error(500, "cannot parse the output \ud83d")),
    ("Firewall", Raw(403, "<html><title>Firewall</title>", "text/html")),
    ('"choices": []', Raw(200, '{"choices": []}')),
    ("403 moderated", error(403, "moderated", metadata={"flagged_input": "my credit balance is low"})),
]


@pytest.mark.parametrize("agents", [1, 2])
def test_an_error_for_one_prompt_costs_that_turn_and_shows_its_cause(start, serve, monkeypatch, agents):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(lambda request: REFUSALS[request.tick - 1][1] if request.agent == "r0" else WORK)
    main = start("market", scenario(server, agents, mind="memory.reflect_after = 0"))
    summary = main.run(len(REFUSALS))
    assert (summary.invalid, summary.ok) == (len(REFUSALS), (agents - 1) * len(REFUSALS))
    exchanges = main.repository.exchanges()
    for tick, (cause, _) in enumerate(REFUSALS, 1):
        (told,) = (given for given in main.repository.show(f"main@{tick}")["inputs"] if given["agent"] == "r0")
        assert told["status"] == "invalid" and cause in told["text"]
        assert told["text"] in [exchange["flaw"] for exchange in exchanges if exchange["tick"] == tick]
    assert summary.calls == len(exchanges) and {request.form for request in server.requests} == {"plan"}
    assert main.fork("again", at=0).run(len(REFUSALS), max_calls=0).commit == summary.commit


def test_the_same_errors_for_every_prompt_or_every_long_one_stop_the_run(start, serve):
    server = serve(None)
    main = start("market", scenario(server, 2))
    for failure in (servers.DEEPSEEK_RISK, servers.OPENROUTER_BLOCKED, servers.OPENROUTER_IN_CHOICE, error(422, "?")):
        for shortest in (0, 1_000):
            server.script = lambda request, failure=failure, n=shortest: failure if len(request.prompt) > n else WORK
            with pytest.raises(worldcode.Paused):
                main.run(1)
    server.script = lambda request: WORK
    assert (main.tick, main.run(1).ok) == (0, 2)


def test_an_outage_that_ends_before_the_probe_costs_no_turn(start, serve):
    replies = [error(500, "restarting"), WORK, WORK]
    assert start("market", scenario(serve(lambda request: replies.pop(0)), 1)).run(1).ok == 1


def test_a_probe_keeps_to_the_budget(start, serve):
    server = serve(lambda request: servers.DEEPSEEK_RISK if request.agent == "r0" else WORK)
    main = start("market", scenario(server, 1))
    with pytest.raises(worldcode.Paused, match="--max-calls") as raised:
        main.run(1, max_calls=1)
    assert raised.value.details["calls"] == 1 and [request.agent for request in server.requests] == ["r0", "nobody"]


def test_a_refused_ruling_or_interview_loses_only_itself(start, serve):
    def script(request):
        if "forbidden" in request.last and request.form != "plan":
            return servers.QWEN_INSPECTION
        return choice("attempt", text="a forbidden deed") if request.form == "plan" else {"answer": "yes"}

    main = start("market", scenario(serve(script), 1, rest='[game_master]\nmodel = "town"'))
    fine, refused = main.interview("r0", ["Is it fine?", "Is it forbidden?"])
    assert fine["answer"] == "yes" and "data_inspection_failed" in refused["invalid"]
    assert main.run(1).invalid == 2  # the ruling, and the reflection that quotes the deed
    assert "data_inspection_failed" in json.dumps(main.repository.show("main@1")["inputs"])


@pytest.mark.parametrize(
    ("failure", "is_refused"),
    [
        (servers.VLLM_LONG_TEXT, lambda text: len(text) > 250),
        (error(500, "increase the physical batch size"), lambda text: len(text) > 250),
        (error(400, "no", code="content_filter"), lambda text: "saga" in text),
        (servers.QWEN_INSPECTION, lambda text: text != "stone"),
    ],
)
def test_a_text_that_cannot_be_embedded_costs_no_turn(start, serve, failure, is_refused):
    server = serve(lambda request: WORK | {"note": f"a saga of tick {request.tick} " * 20})
    server.embed = lambda request: failure if any(map(is_refused, request.texts)) else word_counts(request)
    main = start("market", scenario(server, 1, mind='memory.embeddings = "town"'))
    assert main.run(4).ok == 4 and server.requests[-1].memories
    flaws = [exchange["flaw"] for exchange in main.repository.exchanges() if exchange["purpose"] == "embed"]
    assert any(json.loads(failure.body)["error"]["message"] in (flaw or "") for flaw in flaws)


@pytest.mark.parametrize(("cannot_take", "kind"), [("maxItems", "json_schema"), ("json_schema", "json_object")])
def test_a_schema_that_is_refused_without_a_word_gives_way_to_a_simpler_one(start, serve, cannot_take, kind):
    def script(request):
        if f'"{cannot_take}"' in json.dumps(request.body):
            return servers.GEMINI_BAD_SCHEMA
        return servers.DEEPSEEK_RISK if (request.agent, request.tick) == ("r0", 1) else WORK

    server = serve(script)
    summary = start("market", scenario(server, 2, "concurrency = 1")).run(2)
    assert (summary.invalid, summary.ok) == (1, 3)
    assert [(script(last), last.body["response_format"]["type"]) for last in server.requests[-3:]] == [(WORK, kind)] * 3


def test_the_delay_in_geminis_body_is_the_wait(start, serve):
    delays = [Complaint(429, servers.gemini_rate_limit(delay).body).delay for delay in ("17s", "0.5s", "soon")]
    assert delays == [17, 0.5, 0]
    server = serve(lambda request: servers.gemini_rate_limit("3600s"))
    with pytest.raises(worldcode.Paused, match="wait of 3,600 s"):
        start("market", scenario(server, 1, retries=3)).run(1)
    assert len(server.requests) == 1


def test_groqs_invalid_json_is_repaired_under_the_same_schema(start, serve):
    replies = [servers.groq_invalid_json('{"plan": "my own words"}'), WORK]
    server = serve(lambda request: replies.pop(0))
    assert start("market", scenario(server, 1)).run(1).ok == 1
    first, repair = server.requests
    assert "my own words" in repair.last and first.body["response_format"] == repair.body["response_format"]
