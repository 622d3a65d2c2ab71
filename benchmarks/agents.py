"""How fast memory is searched, and how often agents call their model. The planners here are scripted."""

import json
import random
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import accumulate
from statistics import median
from typing import Any

from worldcode.minds.memory import Memories
from worldcode.minds.retrieval import Query, rank
from worldcode.minds.settings import Recall
from worldcode_library import chains
from worldcode_library.store import Store

from .timing import Row, seconds, start

_MEMORIES, _QUERIES, _TICKS = 50_000, 50, 48
_VOCABULARY = [a + b + c for a in "bcdfghjklmnprstvwz" for b in ("a", "e", "i", "o", "ou") for c in "dgklmnprstx"]
_VOCABULARY += [word + ending for word in _VOCABULARY for ending in ("ed", "ing", "er", "ly")]
_ZIPF = list(accumulate(1 / at for at in range(1, len(_VOCABULARY) + 1)))
_PLACES = ["home", "market", "bakery", "mill", "square"]

Planner = Callable[[Any], list[Any]]


def _prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_VOCABULARY, cum_weights=_ZIPF, k=words))


def _memory(rng: random.Random) -> tuple[str, str, int]:
    """Half are an agent's routine, and the rest talk, notes and reflections in words of natural frequencies."""
    cash, draw = rng.randrange(500), rng.random()
    if draw < 0.5:
        deed = rng.choice(["work", "buy(loaves=2)", f"pay(to=r{rng.randrange(50)}, amount=6)"])
        return "observation", f"I did {deed}. I saw: me.cash {cash} -> {cash + 6}; me.bread 2 -> 1.", 1
    if draw < 0.8:
        return "observation", f"I heard: r{rng.randrange(50)} says: {_prose(rng, rng.randint(5, 30))}", 6
    return ("note", _prose(rng, 20), 3) if draw < 0.95 else ("reflection", _prose(rng, 40), 7)


def _topic(rng: random.Random) -> Query:
    """As a plan's: five pieces of news, the objective and the view."""
    view = json.dumps({"me": {"cash": rng.randrange(500), "bread": 2, "hungry": False}, "place": "market"})
    text = "\n".join([*(_memory(rng)[1] for _ in range(5)), _prose(rng, 40), view])
    return Query(text, "r0", _MEMORIES // 2, "market", 10)


def retrieval() -> Iterator[Row]:
    rng, written, recall = random.Random(0), Memories(), Recall()
    store: Store = start("market").repository._store
    chain = None
    with store.transaction():
        for at in range(_MEMORIES):
            written.add(at // 2, *_memory(rng), rng.choice(_PLACES))
            if at % 2:  # a tick's worth
                chain, written.unsaved = chains.extend(store, chain, written.unsaved), []
    loaded: list[Memories] = []
    loading = seconds(lambda: loaded.append(Memories(chains.read(store, chain))))
    indexing = seconds(lambda: rank(loaded[0], _topic(rng), recall))
    times = [1000 * seconds(partial(rank, loaded[0], _topic(rng), recall)) for _ in range(_QUERIES)]
    figure = f"{median(times):.1f} ms; the slowest of {_QUERIES} took {max(times):.1f} ms"
    yield Row(f"Top 10 of {_MEMORIES:,} generated memories, by BM25", figure, "≤ 20 ms", median(times) <= 20)
    yield Row("Loading and indexing them, once a run", f"{loading:.2f} s + {indexing:.2f} s")


def _step(action: str, times: int = 1, **args: Any) -> dict[str, Any]:
    return {"action": action, "args": args, "times": times}


def _market(seen: Any) -> list[Any]:
    loaves = min(5 - seen["me"]["bread"], seen["me"]["cash"] // seen["bread_price"])
    return [_step("buy", loaves=loaves)] * (loaves > 0) + [_step("work", 8)]


def _town(seen: Any) -> list[Any]:
    """Works each day, and buys a loaf on each day that it can afford one."""
    cents, steps = seen["cents"], []
    for _ in range(8):
        buys = cents >= 100 and seen["me"]["bread"] < 10
        steps += [_step("buy", loaves=1)] * buys + [_step("work")]
        cents += seen["me"]["wage"] - 100 * buys
    return steps


def _council(seen: Any) -> list[Any]:
    return [*(_step("vote", bill=bill["id"], aye=True) for bill in seen["bills"]), _step("fish", 8)]


def _chapter(seen: Any) -> list[Any]:
    sources = zip(seen["to_write"], seen["unused_sources"].items(), strict=False)
    return [_step("write", text=f"{text} [{name}]") for _, (name, text) in sources]


def _reply(planner: Planner, request: Any) -> Any:
    prompt = request["messages"][-1]["content"]
    if request["response_format"]["json_schema"]["name"] == "reflection":
        return {"text": "I must look ahead.", "evidence": re.findall(r"^(m\d+) ", prompt, re.MULTILINE)[-1:]}
    return {"note": "I carry on.", "plan": planner(json.loads(prompt.split("What you see now:\n")[1].split("\n")[0]))}


@contextmanager
def _serving(planner: Planner) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = _reply(planner, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def _rate(example: str, planner: Planner, given: list[Any]) -> tuple[float, float]:
    """Calls of any kind for each agent-tick, and for each decision."""
    branch = start(example, 7)
    with _serving(planner) as url:
        summary = branch.run(_TICKS, model="scripted", base_url=url, actions=given, others="minds")
    if summary.invalid:
        raise AssertionError(f"the scripted planner of {example} gave {summary.invalid} invalid replies")
    turns = [turn for agent in {row["agent"] for row in branch.actions()} for turn in branch.trace(agent)]
    return summary.calls / len(turns), summary.calls / sum(bool(turn["planned"]) for turn in turns)


def calls() -> Iterator[Row]:
    """Each planner reads only its prompt and plans a whole macroturn. A real model may plan less far, or worse."""
    bill = {"tick": 4, "agent": "ada", "action": "propose", "args": {"patch": "QUOTA = 4", "why": "for the lake"}}
    planners: dict[str, Planner] = {"market": _market, "town": _town, "council": _council, "chapter": _chapter}
    for example, planner in planners.items():
        rate, each = _rate(example, planner, [bill] * (example == "council"))
        figure = f"{rate:.2f} an agent-tick; {each:.2f} a decision"
        yield Row(f"Model calls in `{example}`, scripted planner", figure, "≤ 0.25 an agent-tick", rate <= 0.25)
    rate, each = _rate("market", lambda seen: _market(seen)[:1] if not seen["me"]["bread"] else [_step("work")], [])
    figure = f"{rate:.2f} an agent-tick; {each:.2f} a decision"
    yield Row("Model calls in `market`, scripted planner that looks one tick ahead", figure)
