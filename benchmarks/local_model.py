"""A real, small model plays the market, and writes patches and programs. It is slow, so it runs only when it is named.

WORLDCODE_LOCAL_MODEL picks the size, 360M or 1.7B. If you serve that model yourself under the name "local", say with
a build that suits your processor better, give its base URL in WORLDCODE_LOCAL_MODEL_URL.
"""

import ast
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import worldcode
from worldcode.engine.worker import Worker
from worldcode.history.writer import check_out
from worldcode.minds.models.budgets import BudgetTracker
from worldcode.minds.models.client import Client
from worldcode.minds.models.exchanges import Occasion
from worldcode.minds.replies import schemas
from worldcode.minds.settings import Model
from worldcode.protocol.requests.sessions import Observe

from .scripted_server import scripted_server
from .timing import Row, start

_ROOT = Path(__file__).parents[1]
_PATIENCE = 900  # seconds; the first start installs the server and converts the model
_AGENTS, _TICKS, _PROGRAMS = 5, 30, 10
_WISHES = (
    "Lower the rent to 12.",
    "Raise the wage to 8.",
    "Make a loaf of bread cost 3.",
    "Have rent collected every fifth tick.",
    "Let residents buy up to 8 loaves at a time.",
    "Show the treasury in each resident's view.",
    "Spare hungry residents from paying rent.",
    "Pay hungry residents one coin more for a shift.",
    "Add an action with which a resident gives one loaf to another.",
    "Add a rule by which the treasury gives each hungry resident one coin, if it has one.",
)


def _is_ready(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def local_model(size: str) -> Iterator[str]:
    """Gives the base URL. The server's log goes to the current folder."""
    if url := os.environ.get("WORLDCODE_LOCAL_MODEL_URL"):
        yield url
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log, command = Path("server.log"), [str(_ROOT / ".ci" / "local-model" / "serve"), size, str(port)]
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + _PATIENCE
        while not _is_ready(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the model server did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.25)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # its own group, with any installer that it is waiting for
        server.wait()


def _market(url: str, residents: int, rest: str) -> worldcode.Branch:
    world = json.dumps(str(_ROOT / "examples" / "market" / "world.py"))
    model = f'name = "local", base_url = "{url}", temperature = 0.5, max_tokens = 400, timeout = 900, extra.seed = 1'
    Path("scenario.toml").write_text(f"world = {world}\nconcurrency = 1\nmodels.local = {{ {model} }}\n{rest}")
    return start("scenario.toml", residents=residents)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.0%})" if whole else "")


def rates(branch: worldcode.Branch) -> Iterator[tuple[str, str]]:
    minds = [row for number in range(_AGENTS) for row in branch.trace(f"r{number}")]
    asked = [Counter(call["purpose"] for call in row.get("calls", ())) for row in minds]
    plans = [(row, calls["plan"]) for row, calls in zip(minds, asked, strict=True) if calls["plan"]]
    reflections = [row["reflection"] for row in minds if row.get("reflection")]
    statuses = Counter(row["status"] for row in branch.actions())
    calls, turns = len(branch.repository.exchanges()), _AGENTS * branch.tick
    yield "valid plans", _share(sum("step" in row for row, _ in plans), len(plans))
    yield "plans that needed a repair", _share(sum(tries > 1 for _, tries in plans), len(plans))
    yield "actions ok", f"{_share(statuses['ok'], statuses.total())}; {statuses['refused']} refused"
    yield "calls for each agent-tick", f"{calls / turns:.2f} ({calls} in {turns})"
    yield "divergences", str(sum(len(row.get("divergences", ())) for row in minds))
    yield "valid reflections", _share(sum(found.startswith("stored") for found in reflections), len(reflections))
    yield "flags", ", ".join(f"{n} {kind}" for kind, n in Counter(f["kind"] for f in branch.flags()).items()) or "none"


def play() -> Iterator[Row]:
    size = os.environ.get("WORLDCODE_LOCAL_MODEL", "360M")
    with local_model(size) as url:
        main = _market(url, _AGENTS, '[[minds]]\nmodel = "local"\nobjective = "Never go hungry, and save money."')
        main.run(_TICKS)
    if not main.replay().ok:
        raise AssertionError("the run must replay with the server stopped")
    for work, figure in rates(main):
        yield Row(f"SmolLM2-{size}, {_AGENTS} agents for {_TICKS} ticks: {work}", figure)


def patches() -> Iterator[Row]:
    """Each agent wants one change, and has one draft. Its choice to propose is scripted, and its patch is not."""
    size = os.environ.get("WORLDCODE_LOCAL_MODEL", "360M")
    mind = '[[minds]]\nagents = "r{}"\nobjective = "{}"\nmodel = "script"\nroles.patch = "local"\nmay_propose = true\n'
    with local_model(size) as url, scripted_server("propose-patch") as scripted:
        rest = f'models.script = {{ name = "scripted", base_url = "{scripted}" }}\npatches.tries = 1\n'
        main = _market(url, len(_WISHES), rest + "".join(mind.format(*wish) for wish in enumerate(_WISHES)))
        main.run(1)
    drafts: list[dict[str, Any]] = [proposal.to_json() for proposal in main.proposals()]
    for work, count in (
        ("replies that hold a patch", len(drafts)),
        ("patches that parse", sum(_parses(draft["text"]) for draft in drafts)),
        ("patches that pass the gate", sum(draft["status"] == "pending" for draft in drafts)),
    ):
        yield Row(f"SmolLM2-{size}, asked for {len(_WISHES)} patches: {work}", _share(count, len(_WISHES)))


def programs() -> Iterator[Row]:
    """Ten of the foundry's inventors each write one program, from their own brief. The choice to write is scripted."""
    size, main = os.environ.get("WORLDCODE_LOCAL_MODEL", "360M"), start("foundry", inventors=_PROGRAMS)
    with Worker() as worker:
        engine = check_out(main._store, worker, main.commit)
        seen = [engine.send(Observe(agent)) for agent in engine.agents()]
    schema, acts = schemas.named("program", {"source": schemas.text_of(600)}), []
    with local_model(size) as url:
        models = {"local": Model(name="local", base_url=url, temperature=0.5, max_tokens=200, timeout=900)}
        client = Client(models, None, BudgetTracker())
        client.connect("local")
        for number, inventor in enumerate(seen):
            kind = inventor["view"]["me"]["trade"]
            task = f'Write a program for a {kind}. Reply with a JSON object that has its lines under "source".'
            messages = [{"role": "system", "content": inventor["brief"]}, {"role": "user", "content": task}]
            reply = client.complete("local", messages, schema, Occasion("", 1, inventor["agent"], "write"), seed=number)
            with suppress(ValueError):
                acts.append(
                    {"agent": inventor["agent"], "action": "write", "args": {"kind": kind, **json.loads(reply.text)}}
                )
    tests = [{"tick": 2, "agent": act["agent"], "action": "test"} for act in acts]
    main.run(2, actions=[{"tick": 1, **act} for act in acts] + tests)
    unsafe = sum("breaks the property" in (row["reason"] or "") for row in main.actions())
    for work, count in (
        ("replies that hold a program", len(acts)),
        ("programs in the language", len(main.skills()) + unsafe),
        ("programs that keep the kind's property", len(main.skills())),
        ("programs verified", len(main.skills(status="verified"))),
    ):
        yield Row(f"SmolLM2-{size}, asked for {_PROGRAMS} programs: {work}", _share(count, _PROGRAMS))


def _parses(source: str) -> bool:
    with suppress(SyntaxError, ValueError):
        ast.parse(source)
        return True
    return False
