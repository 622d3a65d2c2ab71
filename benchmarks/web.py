"""How long the web page takes to answer, over HTTP, from the real command.

Each kind of request gets a new server, which has had two seconds to read the head and start its worker. Wherever a
request has a tick, that is drawn at random, so the later answers gain little from the first. The history page of a
large world leaves the state to a second request, so that request has rows of its own.
"""

import json
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.cookiejar import CookieJar
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import worldcode

from .timing import Row, seconds, start

_TARGET, _LATER = 0.3, 9
_PATCHES = Path(__file__).parents[1] / "examples" / "market" / "patches"

Fetch = Callable[..., float]


@contextmanager
def _serving(repository: Path) -> Iterator[Fetch]:
    command = [Path(sys.executable).with_name("worldcode"), "serve", "--no-browser", "--port", "0", "--repo"]
    with subprocess.Popen([*command, repository], stdout=subprocess.PIPE, text=True) as server:
        try:
            origin, _, token = next(line for line in server.stdout if line.startswith("http")).strip().partition("/?")
            opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            opener.open(f"{origin}/static/icon.svg?{token}").read()  # this reads nothing of the repository
            time.sleep(2)  # as long as a browser takes to open

            def fetch(path: str, body: Any = None, **params: Any) -> float:
                headers = {"Origin": origin, "Content-Type": "application/json"}
                request = Request(f"{origin}{path}?{urlencode(params)}", body and json.dumps(body).encode(), headers)
                return seconds(lambda: opener.open(request).read())

            yield fetch
        finally:
            server.send_signal(signal.SIGINT)


def _measure(title: str, main: worldcode.Branch, ticks: int) -> Iterator[Row]:
    main.run(ticks)
    main.fork("other", at=ticks - 10, patch=_PATCHES / "pass_count_shifts.py").run(10)
    pending, refused = (main.propose(_PATCHES / name) for name in ("pass_lower_rent.py", "refuse_stale_write.py"))
    draw, onward, path = random.Random(0), count(ticks // 2), main.repository.path

    def at(**params: Any) -> Callable[[], dict[str, Any]]:
        return lambda: {"at": draw.randrange(ticks + 1), **params}

    def zoomed() -> dict[str, Any]:
        return {"first": (first := draw.randrange(ticks)), "last": draw.randrange(first, ticks) + 1}

    pages: dict[str, tuple[str, Callable[[], dict[str, Any]]]] = {
        "inbox": ("/review", dict),
        "proposal": ("/proposal", lambda: {"id": draw.choice([pending, refused]).id}),
        "source": ("/source", at()),
        "editor": ("/source/edit", dict),
        "history": ("/history", at()),
        "state at any tick": ("/history/moment", at()),
        "state, tick after tick": ("/history/moment", lambda: {"at": next(onward)}),
        "two branches side by side": ("/history/moment", lambda: {"at": ticks - draw.randrange(10), "beside": "other"}),
        "finding a key": ("/history/moment", at(find="r99")),
        "charts of two branches": ("/history/charts", dict),
        "charts, zoomed": ("/history/charts", zoomed),
        "an agent's view": ("/history/moment", at(agent="r7")),
        "list of agents": ("/history/agents", at()),
        "live update's poll": ("/pulse", lambda: {"branch": "main"}),
    }
    for name, (route, params) in pages.items():
        with _serving(path) as fetch:
            first, *later = (fetch(route, **params()) for _ in range(1 + _LATER))
        figure = f"first {first * 1e3:.0f} ms; later {median(later) * 1e3:.0f} ms, slowest {max(later) * 1e3:.0f} ms"
        yield Row(f"web, {title}: {name}", figure, "<= 300 ms", max(first, *later) <= _TARGET)

    with _serving(path) as fetch:
        slow = {
            "why": fetch("/history/why", why='["residents","r7","cash"]'),
            "counterexample": fetch("/proposal/counterexample", id=refused.id),
            "with and without": fetch("/proposal/impact", id=pending.id),
            "approval": fetch("/proposal/approve", {"branch": "main", "id": pending.id, "revision": pending.revision}),
        }
    figure = ", ".join(f"{name} {taken:.1f} s" for name, taken in slow.items())
    yield Row(f"web, {title}: work that runs the world, behind a visible wait", figure)


def long_run() -> Iterator[Row]:
    return _measure("10,000 ticks of 100 agents", start("market", residents=100), 10_000)


def large_world() -> Iterator[Row]:
    return _measure("100 ticks of 10,000 agents", start("market", residents=10_000), 100)
