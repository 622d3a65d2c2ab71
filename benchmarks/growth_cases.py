"""Ordinary worlds that are easily made quadratic, each at two sizes. The figures are CPU time, without start-up."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import worldcode
from worldcode.engine.programs import assemble
from worldcode.kernel.failures import Stopped
from worldcode.kernel.features import load_program
from worldcode.kernel.session import Session
from worldcode.kernel.transition import step
from worldcode.kernel.worker import FEATURES
from worldcode.protocol import inputs
from worldcode_vm.state import journal

from .scripted_server import scripted_server
from .timing import Row, paired, start

_ROUNDS = 15
_Timer = Callable[[], float]

_TOWN = """
from worldcode.lang import Record, action, agents, require, rule, setup
class World(Record):
    people: dict[str, int] = {}
    offers: dict[str, int] = {}
    tickets: set[int] = set()
@setup
def begin(world, ctx, size: int = 1, tickets: int = 0):
    world.people = {f"p{n}": n for n in range(size)}
    world.offers = dict(world.people)
    world.tickets = set(range(tickets))
@agents
def everyone(world): return list(world.people)
@action
def accept(world, ctx): require(world.offers.pop(ctx.actor) < 0, "you cannot afford it")
@action
def leave(world, ctx):
    if world.people[ctx.actor] % 2: del world.people[ctx.actor]
@rule
def use_a_ticket(world, ctx): world.tickets.discard(ctx.tick)
"""
_VILLAGE = """
from bisect import bisect_left
from worldcode.lang import Record, Secret, action, agents, setup
class Person(Record):
    name: str = ""
    cash: int = 5
    role: Secret[str] = "farmer"
class World(Record):
    people: dict[str, Person] = {}
    crowd: list[Person] = []
@setup
def begin(world, ctx, size: int = 1):
    world.people = {f"p{n:06}": Person(f"p{n:06}") for n in range(size)}
    world.crowd = [Person(name) for name in world.people]
@agents
def everyone(world):
    AGENTS
@action
def live(world, ctx):
    is_odd = int(ctx.actor[1:]) % 2
    DEED
"""
# What is measured, the body of @agents, and what each agent does.
_LIVES = (
    (
        "half leave a list",
        "return [person.name for person in world.crowd]",
        "if is_odd: del world.crowd[bisect_left(world.crowd, ctx.actor, key=lambda person: person.name)]",
    ),
    (
        "half leave, and events carry secrets",
        "return list(world.people)",
        "ctx.emit('you', to=ctx.actor, you=world.people[ctx.actor])\nif is_odd: del world.people[ctx.actor]",
    ),
    (
        "`@agents` keeps a running total",
        "total = 0\nnames = []\nfor name, person in world.people.items():\n    total += person.cash\n"
        "    if total < 5 * len(world.people): names.append(name)\nreturn names",
        "world.people[ctx.actor].cash += 1",
    ),
)
_BURNER = """
from worldcode.lang import Record, rule
class World(Record):
    n: int = 0
@rule
def burn(world, ctx):
    shared = (1,)
    for _ in range(40): shared = (shared, shared)
    while True: STATEMENT
"""


def _cpu(work: Callable[[], object]) -> float:
    """The collector is off meanwhile, as in `timeit`: when it runs depends on all else that this process holds."""
    gc.disable()
    try:
        began = time.process_time()
        work()
        return time.process_time() - began
    finally:
        gc.enable()


@contextmanager
def _session(source: str, **params: int) -> Iterator[Session]:
    """A world after setup, in this process."""
    session = Session(load_program(assemble(source), FEATURES, print))
    try:
        session.load_state({})
        step(session, [{"kind": "setup", "seed": 0, "params": params}])
        journal.commit()
        yield session
    finally:
        session.close()
        session.program.close()


def _tick(source: str, action: str, size: int) -> float:
    """One tick in which everyone takes `action`."""
    with _session(source, size=size) as session:
        acts: list[inputs.Input] = [inputs.act(name, action, {}) for name in session.roster]
        return _cpu(lambda: step(session, acts))


def _burning(statement: str) -> float:
    """A rule that repeats `statement` until its fuel is gone."""
    with _session(_BURNER.replace("STATEMENT", statement)) as session:
        began = time.process_time()
        with suppress(Stopped):
            step(session, [])
        return time.process_time() - began


def _reading(ticks: int) -> _Timer:
    branch = start("town.py", tickets=80 * ticks)
    branch.run(ticks)
    return partial(_cpu, branch.state)


def _exporting(ticks: int, url: str) -> _Timer:
    repository = worldcode.init("town.py", f"asked-{ticks}.worldcode")
    repository.branch().run(ticks, model="scripted", base_url=url)
    if len(repository.exchanges()) < ticks:
        raise AssertionError("the agent must make a call in each tick")
    return partial(_cpu, partial(repository.export, "exchanges"))


def _row(work: str, first: _Timer, second: _Timer, most: int = 12) -> Row:
    ratio, first_time, second_time = paired(first, second, _ROUNDS)
    figure = f"{ratio:.1f}x ({1000 * first_time:.0f} ms against {1000 * second_time:.1f} ms)"
    return Row(work, figure, f"<= {most}x", ratio <= most)


def cases() -> Iterator[Row]:
    Path("town.py").write_text(_TOWN)
    ticks = [("refused acts that had deleted a key", _TOWN, "accept"), ("half leave in one tick", _TOWN, "leave")]
    for work, agents, deed in _LIVES:
        source = _VILLAGE.replace("AGENTS", agents.replace("\n", "\n    "))
        ticks.append((work, source.replace("DEED", deed.replace("\n", "\n    ")), "live"))
    for work, source, action in ticks:
        sizes = (partial(_tick, source, action, size) for size in (20_000, 2_000))
        yield _row(f"{work}: 20,000 agents against 2,000", *sizes)
    yield _row("reading a set that loses a member each tick: ten times both", _reading(600), _reading(60))
    with scripted_server("leave") as url:
        yield _row("exporting scripted exchanges: 500 ticks against 50", _exporting(500, url), _exporting(50, url))
    text, loop = partial(_burning, "str(shared)"), partial(_burning, "shared = shared")
    yield _row("a rule's fuel spent on `str()` of a nested value, against a loop", text, loop, most=5)
