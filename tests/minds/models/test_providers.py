"""What servers say, what is done about it, and where keys go."""

import json
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

import worldcode
from support.model_runs import KEY, WORK, scenario, varied
from support.model_server import Raw, choice, completion, error, late, vectors
from worldcode.minds.models.failures import asked_wait

FATAL = [
    ("refused the key", error(401, f"Incorrect API key provided: {KEY}", code="invalid_api_key")),
    ("refused the key", error(403, "forbidden")),
    ("refused the key", Raw(400, '[{"error": {"code": 400, "message": "API key not valid."}}]')),
    ("quota is used up", error(429, "You exceeded your current quota", code="insufficient_quota")),
    ("quota is used up", error(402, "no funds", code=402)),
    ("quota is used up", error(200, "no funds", code=402)),
    ("quota is used up", error(400, "Your credit balance is too low")),
    ("no such model", error(404, "model 'scripted' not found")),
    ("prompt too long", error(400, "request exceeds the available context size", type="exceed_context_size_error")),
    ("prompt too long", error(400, "'max_completion_tokens' is too large for the maximum context length")),
    ("prompt too long", error(429, "Request too large for scripted on tokens per min")),
    ("prompt too long", error(400, "The decoder prompt (length 9001) is longer than the maximum model length of 8192")),
    ("too long to embed", error(500, "input (992 tokens) is too large to process. increase the physical batch size")),
    ("does not offer this", error(501, "This server does not support embeddings", type="not_supported_error")),
    ("refused the request", error(400, "temperature must be at most 2")),
    ("wait of 3,600 s", error(429, "later")._replace(headers=[("Retry-After", 3600)])),
]
PASSING = [
    ("over a rate limit", error(429, "slow down")),
    ("over a rate limit", error(402, "too much in flight")._replace(headers=[("retry-after-ms", 1)])),
    ("failed", error(200, "the provider is down", code=502)),
    ("failed", Raw(500, '<html itemtype="https://schema.org/WebPage">', "text/html")),
    ("did not answer", Raw(0)),
    ("did not answer", completion("{}")._replace(cut=True)),
    ("other than an answer", Raw(200, "<html>", "text/html")),
    ("other than an answer", Raw(200, "")),
    ("other than an answer", Raw(200, '{"choices": {}}')),
    ("other than an answer", completion({"plan": []})),
    ("broke off: error", completion("", finish_reason="error")),
    ("broke off: abort", completion('{"plan', finish_reason="abort")),
]


def test_only_what_may_pass_is_tried_again_and_each_cause_is_named(start, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(None)
    main = start("market", scenario(server, 1, model="max_tokens = 50\ntemperature = 3", retries=2))
    for sendings, cases in ((1, FATAL), (3, PASSING)):
        for cause, failure in cases:
            server.script, server.requests = lambda request, failure=failure: failure, []
            with pytest.raises(worldcode.Paused, match=cause) as raised:
                main.run(1)
            repeats = [request for request in server.requests if request.body == server.requests[0].body]
            assert len(repeats) == sendings and KEY not in str(raised.value), cause
            assert len(server.requests) <= sendings + 5, cause  # the probes, and the simpler forms of reply
    assert main.tick == 0


def test_a_bad_key_stops_a_crowd_after_one_request_for_each_slot(start, serve):
    server = serve(lambda request: error(401, "expired"))
    with pytest.raises(worldcode.Paused, match="refused the key"):
        start("market", scenario(server, 50, "concurrency = 4", retries=5)).run(5)
    assert len(server.requests) <= 4


def test_the_wait_that_a_server_asks_for_is_kept_and_told(start, serve, caplog):
    times = []

    def script(request):
        times.append(time.monotonic())
        return WORK if times[1:] else error(429, "slow down")._replace(headers=[("Retry-After", "0.2")])

    main = start("market", scenario(serve(script), 1, retries=1))
    assert main.run(1).calls == 1 and times[1] - times[0] >= 0.2
    assert main.repository.exchanges()[0]["retries"] == 1 and "over a rate limit; trying again" in caplog.text
    assert 100 < asked_wait({"retry-after": formatdate(time.time() + 200, usegmt=True)}) <= 200
    assert [asked_wait({"retry-after": odd}) for odd in ("", "-1", "nan", "\u0663", "soon")] == [0] * 5


@pytest.mark.parametrize(
    ("status", "cannot_take", "kind"),
    [(400, "maxItems", "json_schema"), (422, "json_schema", "json_object"), (500, "response_format", None)],
)
def test_a_server_gets_the_strictest_form_that_it_takes_and_is_asked_only_once(start, serve, status, cannot_take, kind):
    def script(request):
        if f'"{cannot_take}"' in json.dumps(request.body):
            return error(status, "this response_format is unavailable")
        if "temperature" in request.body:
            return error(400, "Unsupported value: 'temperature'")
        return error(400, "use 'max_completion_tokens' instead") if "max_tokens" in request.body else WORK

    server = serve(script)
    main = start("market", scenario(server, 1, model="max_tokens = 50\ntemperature = 0"))
    assert main.run(3).ok == 3
    assert [script(request) == WORK for request in server.requests[-4:]] == [False, True, True, True]
    sent = main.repository.exchanges()[-1]["request"]
    assert sent == server.requests[-1].body and sent["max_completion_tokens"] == 50
    assert sent.get("response_format", {}).get("type") == kind


def test_a_filtered_prompt_is_an_invalid_reply_and_no_outage(start, serve):
    filtered = [
        error(400, "The response was filtered", code="content_filter"),
        error(403, "the model requires moderation, and your input was flagged", code=403),
        completion("", finish_reason="content_filter"),
    ]
    server = serve(lambda request: filtered[request.tick - 1])
    assert start("market", scenario(server, 1)).run(3).invalid == 3 and len(server.requests) == 3 * 6


def test_a_reply_that_the_server_ended_for_repeating_itself_is_sent_for_again(start, serve):
    replies = [completion('{"plan', finish_reason="repetition"), WORK]
    server = serve(lambda request: replies.pop(0))
    assert start("market", scenario(server, 1)).run(1).ok == 1
    assert server.requests[0].body == server.requests[1].body


def test_vectors_cannot_be_asked_for_in_a_form_that_is_not_read(start):
    with pytest.raises(worldcode.UsageError, match="cannot set encoding_format"):
        start("market", '[models.town]\nname = "scripted"\nextra.encoding_format = "base64"')


def test_a_reply_cut_at_the_users_own_cap_is_not_sent_for_again(start, serve):
    server = serve(lambda request: completion('{"plan', finish_reason="length"))
    assert start("market", scenario(server, 1, model="max_tokens = 5")).run(1).invalid == 1
    assert len({request.prompt for request in server.requests}) == len(server.requests) == 2


def test_embeddings_that_are_of_no_use_pause_the_run_and_are_not_kept(start, serve):
    server = serve(lambda request: WORK)
    main, sound = start("market", scenario(server, 1, mind='memory.embeddings = "town"')), server.embed
    for embed in (
        lambda request: error(400, "no", code="content_filter"),
        lambda request: vectors([]),
        lambda request: vectors([[float("inf")]] * len(request.texts)),
        lambda request: vectors([["a"]] * len(request.texts)),
    ):
        server.embed = embed
        with pytest.raises(worldcode.Paused, match=r"would not embed|other than an answer"):
            main.run(5)
    server.embed = sound
    assert main.run(1).ticks == 1


def test_calls_run_at_once_up_to_the_limit(start, serve):
    full, lock, counts = threading.Barrier(4, timeout=20), threading.Lock(), [0]

    def script(request):
        with lock:
            counts.append(counts[-1] + 1)
        full.wait()
        with lock:
            counts.append(counts[-1] - 1)
        return late(WORK, 0.01)

    assert start("market", scenario(serve(script), 12, "concurrency = 4")).run(1).ok == 12 and max(counts) == 4


def test_each_role_has_its_own_server_key_and_sampling(start, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("WISE_KEY", "another")
    town, wise = serve(lambda request: choice("pay", to="r0", amount=999)), serve(varied)
    rest = f"""roles.reflect = "wise"
        [models.wise]
        name = "wise"\nbase_url = "{wise.url}"\napi_key_env = "WISE_KEY"\ntemperature = 0.25\nextra.top_p = 0.5"""
    start("market", scenario(town, 1, rest=rest)).run(1)
    for server, expected in ((town, ("plan", KEY, None, None)), (wise, ("reflection", "another", 0.25, 0.5))):
        seen = {(r.form, r.authorization[7:], r.body.get("temperature"), r.body.get("top_p")) for r in server.requests}
        assert seen == {expected}


def test_what_the_environment_adds_to_the_usual_key_goes_with_no_other(start, serve, monkeypatch):
    added = {"ORG_ID": "ambient-1", "PROJECT_ID": "ambient-2", "ADMIN_KEY": "ambient-admin"}
    added["CUSTOM_HEADERS"] = "X-Gateway: ambient-3\nauthorization: Bearer ambient-4"
    for name, value in added.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    monkeypatch.setenv("WISE_KEY", "another")
    usual, wise = serve(lambda request: WORK), serve(lambda request: WORK)
    start("market", scenario(usual, 1)).run(1)
    start("market", scenario(wise, 1, model='api_key_env = "WISE_KEY"')).run(1)
    assert all(f"ambient-{number}" in str(usual.requests[0].headers) for number in (1, 2, 3))
    assert wise.requests[0].authorization == "Bearer another" and "ambient" not in str(wise.requests[0].headers)


def test_a_key_reaches_no_file_output_or_export_even_if_the_server_echoes_it(wc, serve, monkeypatch, tmp_path):
    flagged, ambient = serve(lambda request: WORK | {"note": request.authorization}), serve(lambda request: WORK)
    monkeypatch.setenv("OPENAI_BASE_URL", ambient.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    with worldcode.init("market", params={"residents": 2}) as repo:
        repo.branch().run(1, model="first")
        repo.branch().run(1, model="second", base_url=flagged.url)
    for server, name in ((ambient, "first"), (flagged, "second")):
        assert [(r.body["model"], r.authorization) for r in server.requests] == [(name, f"Bearer {KEY}")] * 2
    flagged.script = lambda request: error(401, request.authorization)
    wc("run", "--ticks", 1, "--model", "second", "--base-url", flagged.url, "--json", code=3)
    assert "refused the key" in wc.err and "Bearer [key]" in wc.out and KEY not in wc.out + wc.err
    with worldcode.open() as repo:
        assert "Bearer [key]" in repo.export("exchanges", format="jsonl")
        names = [name for (name,) in repo._store.db.query("SELECT lower(hex(id)) FROM objects")]
        assert not any(KEY.encode() in repo._store.get(name) for name in names)  # objects are compressed in the file
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "line",
    [
        'api_key = "{}"',
        'api_key_env = "{}"',
        'base_url = "http://me:{}@127.0.0.1/v1"',
        'base_url = "http://127.0.0.1/v1?key={}"',
        'extra.api-key = "{}"',
        'extra.headers.Authorization = "{}"',
    ],
)
def test_a_scenario_that_holds_a_key_is_refused_without_quoting_it(start, line):
    key = "gsk_Scripted0123456789scripted0123456789"
    with pytest.raises(worldcode.UsageError, match=r"models\.town") as raised:
        start("market", f'[models.town]\nname = "scripted"\n{line.format(key)}')
    assert key not in str(raised.value) and not list(Path().rglob("*.worldcode"))


def test_a_malformed_base_url_is_bad_usage(start):
    main = start("market", params={"residents": 1})
    for url in ("127.0.0.1:1/v1", "http://127.0.0.1:port/v1", "http://[::1/v1", "http://127.0.0.1/\n"):
        with pytest.raises(worldcode.UsageError, match="base URL"):
            main.run(1, model="scripted", base_url=url)


@pytest.mark.parametrize("key", ["x", "sk-1234", "long/enough/key"])
def test_an_error_is_shown_without_the_key_and_otherwise_whole(start, serve, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server = serve(lambda request: Raw(401, json.dumps(f"{key} has expired").replace("/", "\\/")))
    with pytest.raises(worldcode.Paused, match=r'401 "\[key\] has expired"'):
        start("market", scenario(server, 1)).run(1)
