"""A scripted game master invents a fact in every tick. Prompts must stay flat, and no fact in use may be lost.

It is a model server on loopback, so it knows only what the real client sends it. The figures do not depend on time.
"""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from .timing import Row, start

_WORLD = """
from worldcode.lang import Record, act, action, agents, policy, setup
from worldcode.parts import Facts

class World(Record):
    facts: Facts = Facts()

@setup
def found(world, ctx, most: int = 60, idle: int = 30):
    world.facts.limit(most=most, idle=idle, steady=1_000_000)

@agents
def everyone(world):
    return ["ada"]

@action
def rest(world, ctx):
    pass

@policy
def tinker(seen, ctx):
    return act("attempt", text=f"I ring bell{ctx.tick % 5}" + (" and the gong" if ctx.tick % 50 == 0 else ""))
"""
# The limit on a prompt is out of reach, so that it cannot be what keeps them flat.
_SCENARIO = "[game_master]\nprompt_chars = 10_000_000\nrecur = 0\nmemory.reflect_after = 0\n"


class Outcome(NamedTuple):
    sizes: list[int]  # of each tick's prompt, in characters
    facts: list[dict[str, Any]]
    lost: list[str]  # the counts that are not what was rung


def _listed(prompt: str, title: str) -> Any:
    found = re.search(rf"^{title}.*:\n(.*)", prompt, re.MULTILINE)
    return json.loads(found[1]) if found else []


def _ruling(prompt: str, number: int) -> dict[str, Any]:
    """It adds one to the count of all that is rung. A count that the prompt lacks starts again."""
    known = {fact["name"]: fact["value"] for fact in _listed(prompt, "The facts") + _listed(prompt, "Pruned facts")}
    rung = [f"rung_{word}" for word in re.findall(r"bell\d|gong", _listed(prompt, "The attempt")["text"])]
    facts = [{"name": name, "value": known.get(name, 0) + 1, "description": "how often"} for name in rung]
    facts.append({"name": f"echo_{number:04}", "value": True, "description": "a detail that nothing will ask about"})
    return {"topic": "ringing", "reads": rung, "verdict": "facts", "facts": facts, "text": "it rings"}


@contextmanager
def _inventor(sizes: list[int]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            sizes.append(sum(len(message["content"]) for message in messages))
            content = json.dumps(_ruling(messages[-1]["content"], len(sizes)))
            body = json.dumps({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def invent(ticks: int, **limits: int) -> Outcome:
    """Each of five bells is rung in every fifth tick. The gong is rung in every 50th, so it is pruned in between."""
    sizes: list[int] = []
    with _inventor(sizes) as url:
        Path("world.py").write_text(_WORLD)
        model = f'model = "inventor"\n[models.inventor]\nname = "scripted"\nbase_url = "{url}"\n'
        Path("scenario.toml").write_text(_SCENARIO + model)
        branch = start("scenario.toml", **limits)
        with branch.repository:
            summary, facts = branch.run(ticks), branch.facts()
    if not summary.ok == summary.calls == ticks:
        raise AssertionError("each tick must have one ruling, which applies")
    due = {f"rung_bell{bell}": sum(tick % 5 == bell for tick in range(1, ticks + 1)) for bell in range(5)}
    counts = {fact["name"]: fact["value"] for fact in facts}
    lost = [name for name, count in (due | {"rung_gong": ticks // 50}).items() if counts.get(name, 0) != count]
    return Outcome(sizes, facts, lost)


def inventing() -> Iterator[Row]:
    run, work = invent(1_000), "a scripted game master invents a fact a tick"
    early, late = fmean(run.sizes[100:200]), fmean(run.sizes[900:])
    figure = f"{early:,.0f} characters in ticks 101-200, {late:,.0f} in 901-1,000; {max(run.sizes):,} at most"
    yield Row(f"{work}: its prompt", figure, "within 2%", late <= 1.02 * early)
    live = sum(fact["status"] == "live" for fact in run.facts)
    revivals = sum(len(fact["lifetimes"]) - 1 for fact in run.facts)
    figure = f"{len(run.facts):,} made, {live} live at the end, {revivals} revivals; {len(run.lost)} of 6 counts lost"
    yield Row(f"{work}: facts", figure, "none lost", not run.lost)
    unpruned = invent(300, most=1_000_000, idle=1_000_000).sizes
    yield Row(f"{work}: with no pruning", f"{unpruned[99]:,} characters at tick 100, {unpruned[-1]:,} at tick 300")
