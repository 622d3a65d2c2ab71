import json
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import pytest
from anyio.from_thread import start_blocking_portal
from starlette.testclient import TestClient

import worldcode
from harness import COMMAND, PRELUDE
from worldcode.web.app import build
from worldcode.web.guard import Access, Guard
from worldcode.web.site import Site

_TOKENS = set()  # each launch must have a new one
QUICK_GATE = "[patches]\neffort = 0.02\n"
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]

BANK = """
WAGE = 2
FEE = 0

class Person(Record):
    cash: int = 10
    pin: Secret[int] = 0

class World(Record):
    people: dict[str, Person] = {}
    minted: int = 20

@setup
def found(world, ctx):
    world.people = {"ann": Person(pin=1111), "bob": Person(pin=2222)}

@agents
def everyone(world):
    return list(world.people)

@action
def work(world, ctx):
    world.people[ctx.actor].cash += WAGE - FEE
    world.minted += WAGE - FEE
    ctx.emit(f"a payslip for {ctx.actor}", to=ctx.actor)

@view
def look(world, ctx):
    return {"people": world.people}

@policy
def always(seen, ctx):
    return act("work")

@invariant
def adds_up(world):
    return sum(person.cash for person in world.people.values()) == world.minted

@metric
def minted(world):
    return world.minted
"""

MARKUP = """</textarea></script>"'><img id=evil src=x onerror=hit=1>\u202e"""

MARKED_UP = f"""
X = {MARKUP!r}  # {MARKUP[:-1]}

class World(Record):
    notes: dict[str, str] = {{}}
    count: int = 0

@setup
def found(world, ctx, word: str = X):
    world.notes["key" + X] = "value" + X

@agents
def everyone(world):
    return ["agent" + X[:-1]]

@action
def say(world, ctx, words: str):
    world.notes["key" + X] = words + str(ctx.tick)  # {MARKUP[:-1]}
    ctx.emit("event" + X, to=ctx.actor, data="data" + X)

@action(free=1)
def fail(world, ctx):
    require(False, "refusal" + X)

@view
def look(world, ctx):
    return {{"seen" + X: "sight" + X}}

@brief
def who(world, ctx):
    return "brief" + X

@policy
def always(seen, ctx):
    return [act("fail"), act("say", words="words" + X)]

@metric
def counts(world):
    return {{"metric" + X: world.count}}
"""


@contextmanager
def _founded(folder, world, name):
    (folder / "world.py").write_text(PRELUDE + world, encoding="utf-8")
    (folder / "scenario.toml").write_text(QUICK_GATE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        with worldcode.init(folder / "scenario.toml", folder / name) as repository:
            yield repository


@pytest.fixture(scope="session")
def bank_file(tmp_path_factory):
    with _founded(tmp_path_factory.mktemp("bank"), BANK, "bank.worldcode") as repository:
        repository.branch().run(5)
    return repository.path


@pytest.fixture
def bank(bank_file, tmp_path):
    """The main branch of a small world, at tick 5."""
    with worldcode.open(shutil.copy(bank_file, tmp_path)) as repository:
        yield repository.branch()


@pytest.fixture
def leak():
    """A patch for the bank that the gate refuses, at the third tick."""
    return "@rule(every=3)\ndef leak(world, ctx):\n    world.people['ann'].cash += 100\n"


@pytest.fixture(scope="session")
def marked_up(tmp_path_factory):
    """A repository with markup wherever anyone can put text, and an address for each route with the fields it shows."""
    folder, agent = tmp_path_factory.mktemp("marked-up"), "agent" + MARKUP[:-1]
    rule = "@rule\ndef {}(world, ctx):\n    {}  # code" + MARKUP[:-1] + "\n"
    with _founded(folder, MARKED_UP, "<img id=evil>.worldcode") as repo:
        main = repo.branch()
        main.run(2)
        main.fork("other", intervene=f"world.notes['key' + X] = {'meddled' + MARKUP!r}")
        landed = main.propose(rule.format("counting", "world.count += 1"), "landed" + MARKUP, agent=agent)
        patched = landed.approve("comment" + MARKUP, by="person" + MARKUP).branch.commit
        refused = main.propose(rule.format("broken", "require(world.count < 0, 'fault' + X)"), "why" + MARKUP)
        garbled = main.propose("garbled" + MARKUP, agent=agent)
        body = "world.notes['key' + X] = 'changed' + X\n    if world.count < 0:\n        ctx.emit(X)"
        pending = main.propose(rule.format("noting", body), "why" + MARKUP, agent=agent)
        main.run(1)
        repo._store.move("branch" + MARKUP[:-1], None, main.commit)  # only a forged repository has such a name
        why = json.dumps(["notes", "key" + MARKUP])
    scripted = [  # the pages on which scripts handle such text
        ("/proposal", {"id": refused.id}, "why fault code"),
        ("/proposal", {"id": pending.id}, "why code"),
        ("/history", {"why": why, "find": MARKUP}, "key words event data refusal agent branch"),
        ("/history", {"agent": agent, "beside": "other"}, "branch"),
    ]
    pages = [
        *scripted,
        ("/review", {}, "why landed fault agent"),
        ("/proposal", {"id": landed.id}, "landed comment person code agent"),
        ("/proposal", {"id": garbled.id}, "garbled landed"),
        ("/source", {}, "code branch"),
        ("/source/edit", {}, "code"),
        ("/source/edit", {"proposal": garbled.id}, "garbled"),
        ("/history", {"at": patched}, "landed code agent"),
        ("/history", {"branch": MARKUP}, ""),
    ]
    fragments = [
        ("/review/lists", {}, "why"),
        ("/proposal/counterexample", {"id": refused.id, "step": 1}, "key value fault code"),
        ("/proposal/impact", {"id": pending.id}, "metric key changed"),
        ("/history/graph", {}, "landed branch meddled"),
        ("/history/charts", {"over": "other"}, "branch"),
        ("/history/moment", {"beside": "other"}, "meddled metric code"),
        ("/history/moment", {"agent": agent}, "agent seen sight brief event refusal words"),
        ("/history/agents", {}, "agent"),
        ("/history/why", {"why": why}, "key value words agent"),
    ]
    return SimpleNamespace(path=repo.path, markup=MARKUP, scripted=scripted, pages=pages, fragments=fragments)


@pytest.fixture(scope="session")
def app():
    return build(None)


@pytest.fixture
def visit(app):
    """Gives a client of the whole site, in this process, that has shown its token."""
    with ExitStack() as stack:

        def visit(path, read_only=False):
            site = stack.enter_context(closing(Site(stack.enter_context(worldcode.open(path)), read_only)))
            app.state.site, access = site, Access(8000, "the-token", read_only)
            origin = "http://127.0.0.1:8000"
            client = TestClient(
                Guard(app, access), origin, headers={"origin": origin}, cookies={access.cookie: access.token}
            )
            client.portal = stack.enter_context(start_blocking_portal())  # else each request starts an event loop
            client.site, client.routes = site, app.openapi()["paths"]
            return client

        yield visit


@contextmanager
def _serving(path, *options):
    line = [COMMAND, "serve", "--no-browser", "--port", "0", "--repo", path, *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next((line.strip() for line in process.stdout if line.startswith("http")), None)
            assert address, process.stderr.read()
            token = address.partition("?token=")[2]
            assert len(token) > 40 and token not in _TOKENS
            _TOKENS.add(token)
            yield address
        finally:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
        assert (process.returncode, errors) == (0, "")


@pytest.fixture
def serve():
    """Starts the real command, and gives the address that it prints."""
    with ExitStack() as stack:
        yield lambda path, *options: stack.enter_context(_serving(path, *options))


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=OFFLINE)) as it,
    ):
        yield it


@pytest.fixture
def page(browser, serve):
    """A script's error, or anything that the content policy blocks, fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and errors.append(said.text))
        yield page
    assert errors == []
