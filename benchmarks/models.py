"""What worldcode adds to a model's own time, against scripted replies."""

import json
import threading
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import openai

import worldcode

from .scripted_server import scripted_server
from .timing import ROUNDS, Row, start

_MARKET = Path(__file__).parents[1] / "examples" / "market" / "world.py"
_CROWDS = (100, 1_000, 10_000)
_CROWD_ROUNDS = 5


def _market(residents: int) -> worldcode.Branch:
    Path("scenario.toml").write_text(f"world = {json.dumps(str(_MARKET))}\nconcurrency = 100")
    return start("scenario.toml", residents=residents)


def _bare_round(client: openai.OpenAI) -> float:
    """The same number of requests of about the same size, from as many threads, with nothing else done."""
    body = json.dumps({"messages": "x" * 5_000}).encode()
    replies: list[str] = []

    def ask() -> None:
        replies.append(client.post("/chat/completions", content=body, cast_to=str))

    threads = [threading.Thread(target=ask) for _ in range(100)]
    began = time.perf_counter()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if len(replies) != len(threads):
        raise AssertionError("each request must be answered")
    return time.perf_counter() - began


def planning() -> Iterator[Row]:
    """Each plan lasts one tick, so every agent plans in every tick. The first, which includes start-up, is left out.

    The bare client has a round after each tick, so that a slow spell of the machine falls on both.
    """
    rounds: list[tuple[float, float, float]] = []  # a tick's wall time and CPU time, and the bare client's wall time
    began = time.perf_counter(), time.process_time()

    def after_tick(client: openai.OpenAI, _: object) -> None:
        nonlocal began
        rounds.append((time.perf_counter() - began[0], time.process_time() - began[1], _bare_round(client)))
        began = time.perf_counter(), time.process_time()

    with scripted_server("work", 0.2) as url, openai.OpenAI(base_url=url, api_key="unused", max_retries=0) as client:
        summary = _market(100).run(ROUNDS + 1, model="scripted", base_url=url, progress=partial(after_tick, client))
    if not summary.calls == summary.ok == 100 * (ROUNDS + 1):
        raise AssertionError("each agent must make one call, and take one action, in each tick")
    wall, cpu, bare = map(median, zip(*rounds[1:], strict=True))
    ratio = median(tick / alone for tick, _, alone in rounds[1:])
    figure = f"{wall:.2f} s a tick (the host's CPU: {cpu:.2f} s); {ratio:.2f}x the bare openai client's {bare:.2f} s"
    yield Row("100 agents plan and commit, with 200 ms scripted replies", figure, "<= 1.3x", ratio <= 1.3)


def _cpu_for_each(residents: int, url: str) -> tuple[float, float]:
    """The host's CPU seconds for each agent in tick 3, in which all plan again, and in tick 2, in which none does."""
    stamps: list[float] = []
    summary = _market(residents).run(
        3, model="scripted", base_url=url, progress=lambda _: stamps.append(time.process_time())
    )
    if (summary.calls, summary.ok) != (2 * residents, 3 * residents):
        raise AssertionError("each agent must plan twice, and take one action in each tick")
    following, planning = ((later - earlier) / residents for earlier, later in pairwise(stamps))
    return planning, following


def crowd() -> Iterator[Row]:
    """The host's CPU for each model agent in a tick, as their number grows. The scripted replies come at once."""
    with scripted_server("work", ticks=2) as url:
        rounds = [{size: _cpu_for_each(size, url) for size in _CROWDS} for _ in range(_CROWD_ROUNDS)]
    *_, smaller, largest = _CROWDS
    for column, kind in enumerate(["plans", "follows its plan"]):
        growth = median(costs[largest][column] / costs[smaller][column] for costs in rounds)
        typical = {size: median(costs[size][column] for costs in rounds) for size in _CROWDS}
        each = "; ".join(f"{cost * 1e3:.2f} ms among {size:,}" for size, cost in typical.items())
        figure = f"{each} ({growth:.2f}x from {smaller:,})"
        yield Row(f"the host's CPU for a model agent that {kind}, scripted replies", figure, "<= 1.2x", growth <= 1.2)


def shared_prefix() -> Iterator[Row]:
    """The characters with which all 12 residents' next prompts begin, as a share of the mean prompt."""
    with scripted_server("work") as url:
        market = start("market")
        for ticks in (0, 20, 80):
            market.run(ticks, model="scripted", base_url=url)
            prompts = ["".join(part["content"] for part in market.prompt(name)["messages"]) for name in market.agents()]
            shared = next(at for at, column in enumerate(zip(*prompts, strict=False)) if len(set(column)) > 1)
            size = fmean(map(len, prompts))
            figure = f"{shared / size:.0%} ({shared:,} of {size:,.0f} characters)"
            yield Row(
                f"market prompt shared between agents, at tick {market.tick}", figure, ">= 60%", shared >= 0.6 * size
            )
