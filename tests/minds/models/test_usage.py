"""What a server's usage shows: the tokens to pay for, and whether it cut the prompt."""

import pytest

import worldcode
from support.model_runs import WORK, scenario
from support.model_server import with_usage
from worldcode.minds.models.truncation import CutDetector
from worldcode.minds.models.usage import tokens_in

DETAILS = "prompt_tokens_details"


def usage(prompt, completion, total=None, **more):
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total, **more}


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        (usage(300, 20, 2320), (300, 2020, 0, 0)),
        (usage(300, None, 2300), (300, 2000, 0, 0)),
        (usage(300, 20, 5), (300, 20, 0, 0)),
        (usage(300, 520, 820, completion_tokens_details={"reasoning_tokens": 500}), (300, 520, 0, 0)),
        (usage(300, 20, completion_tokens_details={"reasoning_tokens": 500}), (300, 520, 0, 0)),
        (usage(300, 20, 2320, **{DETAILS: {"cached_tokens": 200}}), (300, 2020, 200, 0)),
        (usage(300, 20, 320, **{DETAILS: {"cached_tokens": 200, "cache_write_tokens": 50}}), (300, 20, 200, 50)),
        (usage(300, 20, 320, prompt_cache_hit_tokens=256), (300, 20, 256, 0)),
        (usage(300, 20, 570, cache_read_input_tokens=200, cache_creation_input_tokens=50), (550, 20, 200, 50)),
        (usage(300, 20, cache_read_input_tokens=200), (500, 20, 200, 0)),
        (usage(10, 20, 30, cache_creation_input_tokens=900), (910, 20, 0, 900)),
        ({"total_tokens": 40}, (40, 0, 0, 0)),
        (usage(-1, True, "many", **{DETAILS: []}), (0, 0, 0, 0)),
    ],
)
def test_every_token_is_counted_once(reported, expected):
    tokens = tokens_in(reported)
    assert tuple(tokens.get(kind, 0) for kind in ("prompt", "completion", "cached", "cache_write")) == expected


def test_thinking_and_the_cache_are_priced_in_runs_budgets_and_estimates(start, serve):
    reported = usage(1000, 20, 6000, **{DETAILS: {"cached_tokens": 600, "cache_write_tokens": 300}})
    server = serve(lambda request: with_usage(WORK, reported))
    model = "max_tokens = 50\nprice = { input = 10, output = 2, cached = 1, cache_write = 20 }"
    main = start("market", scenario(server, 1, "budget.tokens = 16_000", model, "macroturn = 1"))
    each = (100 * 10 + 600 * 1 + 300 * 20 + 5000 * 2) / 1e6
    summary = main.run(2)
    assert (summary.tokens, summary.cost) == (12_000, pytest.approx(2 * each))
    with pytest.raises(worldcode.Paused, match="12,000 is spent"):  # though this run has measured no call yet
        main.run(1)
    estimate = main.estimate(1)
    assert estimate.reply_tokens == 5000 and estimate.cost[0] == pytest.approx(each, rel=0.1)


def test_a_count_of_zero_does_not_escape_the_budget(start, serve):
    main = start("market", scenario(serve(lambda request: with_usage(WORK, usage(0, 0, 0))), 1))
    assert main.run(1).tokens > 200


def prompt(lines, line="notice {}: the river is high today. "):
    board = "".join(map(line.format, range(lines)))
    return [{"role": "system", "content": "You are ada."}, {"role": "user", "content": board}]


def size(messages):
    return sum(len(message["content"]) for message in messages)


@pytest.mark.parametrize(
    ("count", "first_cut"),
    [
        (lambda chars: min(chars // 4, 4096), 500),
        (lambda chars: min(chars // 2, 4095), 300),
        (lambda chars: chars // 4 if chars // 4 <= 4096 else 2050, 500),  # Ollama keeps half
        (lambda chars: min(chars // 4, 1500), 300),
        (lambda chars: min(chars // 3, 5555), 520),  # a slight cut at an odd size shows when the count stands still
        (lambda chars: min(chars // 4, 3900), 500),
        (lambda chars: min(chars // 7, 2048), 500),
        (lambda chars: chars // 4, None),
        (lambda chars: chars // 9 + 100, None),
        (lambda chars: 0, None),
        (lambda chars: 10, None),
        (lambda chars: 1000, None),
    ],
)
def test_a_cut_is_told_from_an_efficient_tokenizer_and_from_a_count_that_means_nothing(count, first_cut):
    detector, probes = CutDetector(), []

    def measure(messages):
        probes.append(messages)
        return count(size(messages))

    sizes = (100, 300, 500, 520, 600)
    cut = (lines for lines in sizes if detector.was_cut(prompt(lines), count(size(prompt(lines))), measure))
    assert next(cut, None) == first_cut and len(probes) <= 10


def test_a_prompt_that_just_fits_or_was_partly_cached_is_whole():
    whole = size(prompt(500))
    assert not CutDetector().was_cut(prompt(500), 4096, lambda messages: min(4096 * size(messages) // whole, 4096))
    assert not CutDetector().was_cut(prompt(500), 700, lambda messages: size(messages) // 4)


@pytest.mark.parametrize("calls", [1, 2])
def test_a_budget_with_no_room_for_probes_keeps_the_reply_that_it_paid_for(start, serve, calls):
    server = serve(lambda request: with_usage(WORK, usage(len(request.prompt) // 5, 9)))
    main = start("market", scenario(server, 1, mind=f'objective = "{"Earn your bread. " * 400}"'))
    assert main.run(1, max_calls=calls).ok == 1 and len(server.requests) == calls


def test_a_cut_prompt_stops_the_run_and_its_reply_is_not_used_after_the_remedy(start, serve):
    context = 1024

    def script(request):
        whole = len(request.prompt) // 4
        reply = WORK if whole <= context else {"action": "do-nothing"}
        return with_usage(reply, usage(min(whole, context), 9))

    main = start("market", scenario(serve(script), 2, mind=f'objective = "{"Earn your bread. " * 300}"'))
    with pytest.raises(worldcode.Paused, match=r"cut a prompt .* 1,024 tokens") as raised:
        main.run(1)
    assert "OLLAMA_CONTEXT_LENGTH" in raised.value.hint and main.tick == 0
    context = 16_384
    summary = main.run(1)
    assert [row["action"] for row in main.actions()] == ["work"] * 2 and summary.reused == 0
    exchanges = main.repository.exchanges()
    assert len(exchanges) == raised.value.details["calls"] + summary.calls
    assert "the server cut the prompt: it read only 1,024 tokens" in [exchange["flaw"] for exchange in exchanges]
