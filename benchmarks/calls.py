"""How often agents call their model. The planners here are scripted."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from .timing import Row, start

_TICKS = 48
_PROGRAMS = {"pump": "flow = max(0.6 - moisture, 0)", "heater": "heat = max(0.6 - warmth, 0)"}

Planner = Callable[[Any], list[Any]]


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


def _island(seen: Any) -> list[Any]:
    """Works the day's remaining shifts, and then keeps a bid for supper open."""
    gone = (int(seen["now"][-5:-3]) - 8) // 2
    shifts, price = max(4 - gone, 0), max(min(seen["savings"] // 2, 20_00), 1)
    return [_step("work", shifts)] * bool(shifts) + [_step("bid", 8 - gone - shifts, fish=1, cents_each=price)]


def _village(seen: Any) -> list[Any]:
    """Plans each day, and greets whoever is near unless they are talking already."""
    me = seen["me"]
    day = [_step("plan_day", stops=[{"hour": 8, "place": me["work"]}, {"hour": 17, "place": me["home"]}])]
    greeting = [_step("say", to=name, words="Good day!") for name in seen["in_earshot"][:1] if not seen["talk"]]
    return day * (me["planned_on"] < seen["day"]) + greeting + [_step("carry_on", 8)]


def _crisis(seen: Any) -> list[Any]:
    """Makes one free-text move a macroturn, which costs a call for its ruling."""
    reserve = next(power["reserve"] for power in seen["powers"].values() if "reserve" in power)
    deployment = [_step("deploy", region="pass", units=reserve)] * bool(reserve)
    return [*deployment, _step("attempt", text="Hold a loud exercise in the pass"), _step("parley", 8)]


def _foundry(seen: Any) -> list[Any]:
    """Writes and tests a program when it has the energy, and else walks to a field."""
    me = seen["me"]
    draft = [_step("write", kind=me["trade"], source=_PROGRAMS[me["trade"]]), _step("test")]
    return draft * (me["energy"] >= 10) + [_step("move", 8, toward=next(iter(seen["fields"]), "6,6"))]


def _reply(planner: Planner, request: Any) -> Any:
    prompt, form = request["messages"][-1]["content"], request["response_format"]["json_schema"]["name"]
    if form == "ruling":
        return {
            "verdict": "facts",
            "facts": [{"name": "exercises", "value": True, "description": "whether troops drill"}],
            "text": "The guns are heard.",
        }
    if form == "patch":
        return {"why": "Exercises need no rule.", "patch": ""}
    if form == "reflection":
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
    planners |= {"island": _island, "village": _village, "crisis": _crisis, "foundry": _foundry}
    for example, planner in planners.items():
        rate, each = _rate(example, planner, [bill] * (example == "council"))
        figure = f"{rate:.2f} an agent-tick; {each:.2f} a decision"
        yield Row(f"Model calls in `{example}`, scripted planner", figure, "≤ 0.25 an agent-tick", rate <= 0.25)
    rate, each = _rate("market", lambda seen: _market(seen)[:1] if not seen["me"]["bread"] else [_step("work")], [])
    figure = f"{rate:.2f} an agent-tick; {each:.2f} a decision"
    yield Row("Model calls in `market`, scripted planner that looks one tick ahead", figure)
