"""How long the web page takes to answer, over HTTP, from the real command.

Each group of requests gets a new server, which has had two seconds to read the head and start its worker. Wherever a
request has a tick, that is drawn at random. A server keeps the last 32 states, so each request that reads one at any
tick is the first of its group. The history page of a large world leaves the state to a second request, so that request
has rows of its own.
"""

import json
import random
import signal
import subprocess
import sys
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import worldcode

from .scripted_server import scripted_server
from .timing import Row, seconds, start

_TARGET, _LATER = 0.3, 7
_PATCHES = Path(__file__).parents[1] / "examples" / "market" / "patches"

_ESTATE = Path(__file__).with_name("worlds") / "estate.py"

Fetch = Callable[..., float]
Params = Callable[[], dict[str, Any]]
Group = dict[str, tuple[str, Params]]  # by name, a route and what gives its parameters


@contextmanager
def _serving(repository: Path) -> Iterator[Fetch]:
    command = [Path(sys.executable).with_name("worldcode"), "serve", "--no-browser", "--port", "0", "--repo"]
    with subprocess.Popen([*command, repository], stdout=subprocess.PIPE, text=True) as server:
        try:
            origin, _, token = (
                next(line for line in server.stdout if line.startswith("http")).strip().partition("/?token=")
            )
            opener = build_opener(ProxyHandler({}))
            opener.addheaders = [("authorization", "Basic " + b64encode(f":{token}".encode()).decode())]
            time.sleep(2)  # as long as a browser takes to open

            yield lambda path, **params: seconds(lambda: opener.open(f"{origin}{path}?{urlencode(params)}").read())
        finally:
            server.send_signal(signal.SIGINT)


def _rows(title: str, fetch: Fetch, group: Group) -> Iterator[Row]:
    for name, (route, params) in group.items():
        first, *later = (fetch(route, **params()) for _ in range(1 + _LATER))
        figure = f"first {first * 1e3:.0f} ms; later {median(later) * 1e3:.0f} ms, slowest {max(later) * 1e3:.0f} ms"
        yield Row(f"web, {title}: {name}", figure, "<= 300 ms", max(first, *later) <= _TARGET)


def _groups(title: str, main: worldcode.Branch, *groups: Group) -> Iterator[Row]:
    for group in groups:
        with _serving(main.repository.location) as fetch:
            yield from _rows(title, fetch, group)


def _at(ticks: int, **params: Any) -> Params:
    draw = random.Random(repr(params))
    return lambda: {"at": draw.randrange(ticks + 1), **params}


def _market(title: str, residents: int, ticks: int, with_waits: bool) -> Iterator[Row]:
    main = start("market", residents=residents)
    main.run(ticks)
    main.fork("other", at=ticks - 5, seed=1).run(5)
    pending = main.propose(_PATCHES / "pass_lower_rent.py", effort=0.02)
    draw, onward = random.Random(0), count(ticks // 2)

    def zoomed() -> dict[str, Any]:
        return {"first": (first := draw.randrange(ticks)), "last": draw.randrange(first, ticks) + 1}

    states: Group = {
        "state at any tick": ("/history/moment", _at(ticks)),
        "state, tick after tick": ("/history/moment", lambda: {"at": next(onward)}),
        "two branches side by side": ("/history/moment", lambda: {"at": ticks - draw.randrange(5), "beside": "other"}),
        "finding a key": ("/history/moment", _at(ticks, find="r99")),
    }
    views: Group = {
        "an agent's view at any tick": ("/history/moment", _at(ticks, agent="r7")),
        "list of agents": ("/history/agents", _at(ticks)),
    }
    pages: Group = {
        "history": ("/history", _at(ticks)),
        "inbox": ("/review", dict),
        "proposal": ("/proposal", lambda: {"id": pending.id}),
        "source": ("/source", _at(ticks)),
        "editor": ("/source/edit", dict),
        "charts of two branches": ("/history/charts", dict),
        "charts, zoomed": ("/history/charts", zoomed),
        "rulings, where there are none": ("/rulings/record", _at(ticks)),
        "live update's poll": ("/pulse", lambda: {"branch": "main"}),
    }
    yield from _groups(title, main, states, views)
    with _serving(main.repository.location) as fetch:
        yield from _rows(title, fetch, pages)
        if not with_waits:
            return
        refused = main.propose(_PATCHES / "refuse_stale_write.py")
        slow = {
            "why": fetch("/history/why", why='["residents","r7","cash"]'),
            "counterexample": fetch("/proposal/counterexample", id=refused.id),
            "with and without": fetch("/proposal/impact", id=pending.id),
        }
    figure = ", ".join(f"{name} {taken:.1f} s" for name, taken in slow.items())
    yield Row(f"web, {title}: work that runs the world, behind a visible wait", figure)


def _estate(ticks: int) -> Iterator[Row]:
    with scripted_server("stroll") as url:
        cast = f'[models.m]\nname = "scripted"\nbase_url = "{url}"\n[[minds]]\nagents = "w0"\nmodel = "m"\n'
        master = '[game_master]\nask_person = ["last"]\n'
        Path("estate.toml").write_text(f"world = {json.dumps(str(_ESTATE))}\n{cast}{master}")
        main = start("estate.toml", last=ticks + 1)
        with suppress(worldcode.Paused):
            main.run(ticks + 1)
    (attempt,) = main.waiting()
    pages: Group = {
        "map at any tick": ("/history/moment", _at(ticks)),
        "map in an agent's fog": ("/history/moment", _at(ticks, agent="w1")),
        "a mind and its prompts": ("/history/moment", _at(ticks, agent="w0", mind=1)),
        "rulings and facts": ("/rulings/record", dict),
        "an attempt that waits": ("/attempt", lambda: {"id": attempt["id"]}),
    }
    return _groups(f"{ticks:,} ticks on 140 x 100 tiles, with a scripted model and a ruling in each", main, pages)


def _foundry(ticks: int) -> Iterator[Row]:
    main = start("foundry")
    main.run(ticks)
    skills, draw = main.skills(), random.Random(0)
    pages: Group = {
        "skills and their lineage": ("/skills", dict),
        "one skill": ("/skill", lambda: {"id": draw.choice(skills)["id"]}),
        "finding a skill": ("/skills/list", lambda: {"find": f"0.{draw.randrange(99)}"}),
        "grid at any tick": ("/history/moment", _at(ticks)),
    }
    return _groups(f"foundry with {len(skills):,} skills", main, pages)


def long_run() -> Iterator[Row]:
    yield from _market("10,000 ticks of 100 agents", 100, 10_000, with_waits=True)
    yield from _estate(500)


def large_world() -> Iterator[Row]:
    yield from _market("64 ticks of 10,000 agents", 10_000, 64, with_waits=False)
    yield from _foundry(220)
