"""Births and deaths within a tick give what asking @agents after each action would, at a cost that stays flat."""

import random

import pytest

from support.harness import PRELUDE
from worldcode.engine.programs import assemble
from worldcode.kernel.features import load_program
from worldcode.kernel.roster import follower, membership, tallies
from worldcode.kernel.session import Session
from worldcode.kernel.transition import step
from worldcode.kernel.worker import FEATURES
from worldcode.kernel.writing_context import WritingContext
from worldcode.protocol import inputs
from worldcode_vm import meter

WORLD = """
from collections import Counter
class Evens:
    def __init__(self, names): self.names = names
    def __iter__(self): return iter(self.names)
    def __sub__(self, others): return self.names[::2]
class Person(Record):
    name: str = ""
    number: int = 0
    cash: int = 3
    alive: bool = True
    role: Secret[str] = "wolf"
    JUDGE
class World(Record):
    people: dict[Agent, Person] = {}
    crowd: list[Person] = []
    names: list[str] = []
    numbers: list[int] = []
    graves: list[Person] = []
    dead: set[str] = set()
    living: set[str] = set()
def bear(world, number, at):
    name = f"p{number}"
    world.people[name] = Person(name, number)
    world.crowd.insert(at, Person(name, number))
    world.names.insert(at, name)
    world.numbers.insert(at, number)
    world.dead.discard(name)
    world.living.add(name)
@setup
def begin(world, ctx, size: int = 0):
    for number in range(size): bear(world, number, number)
@action(free=99)
def go(world, ctx, deed: str, number: int, at: int = 999, stands: bool = True, tells_the_dead: bool = True):
    name = f"p{number}"
    print(ctx.random.random())
    if name not in world.names:
        if deed in ("bear", "bear quietly"): bear(world, number, at)
    elif deed in ("kill", "erase"):
        index = world.names.index(name)
        world.graves.append(world.crowd.pop(index))
        world.names.remove(name)
        del world.numbers[index]
        world.people[name].alive = False
        world.dead.add(name)
        world.living.remove(name)
        if deed == "erase": del world.people[name]
    elif deed == "pay":
        world.people[name].cash += 2
        world.crowd[world.names.index(name)].cash += 2
    elif deed == "turn":
        for column in (world.crowd, world.names, world.numbers): column.reverse()
    for hearer in (name, f"p{number + 1}"):
        is_told = deed != "bear quietly" and (tells_the_dead or hearer == ctx.actor or hearer in world.names)
        if hearer in world.people and is_told: TELL
    require(stands, "undone")
@rule
def mourn(world, ctx):
    bear(world, 1000 + ctx.tick, 0)
    for hearer in list(world.people)[-9:]: TELL
@agents
def present(world):
    BODY
"""
TELL = "ctx.emit(f'{ctx.random.random()}', to=hearer, who=world.people[hearer])"
FLAGGED = "return [n for n, p in world.people.items() if p.alive]"
# The body of @agents, and what is done for each hearer.
FLAT = [
    ("return world.names", TELL),
    ("return [p.name for p in world.crowd]", TELL),
    ("return [f'p{p.number}' for p in world.crowd]", "pass"),
    ("return ['p' + str(number) for _, number in enumerate(world.numbers)]", "pass"),
    ("return list(world.people)", TELL),
    (FLAGGED, TELL),
    ("return [p.name for p in world.people.values() if p.alive]", TELL),
    ("return [n for n, p in world.people.items() if p.alive and p.cash % 7]", TELL),
    ("return sorted(set(world.people) - world.dead)", TELL),
    ("return sorted(world.people.keys() - set(world.dead) - {'p99'})", "pass"),
    ("return list(world.living & world.people.keys())", "pass"),
    ("return [n for n in set(world.people).difference(world.dead)]", "pass"),
    ("return sorted([n for n, p in world.people.items() if p.alive], key=lambda n: -world.people[n].cash)", TELL),
    ("return [p.name for p in sorted(world.crowd, key=lambda p: p.cash % 5)]", TELL),
    ("out = list(world.names)\nout.sort(key=lambda n: world.people[n].cash + 1)\nreturn out", TELL),
    (
        "bar = sum(p.cash for p in world.crowd) / len(world.crowd)\n"
        "return [p.name for p in world.crowd if p.cash < bar + 2]",
        TELL,
    ),
    (
        "out = []\nleft = 3 * len(world.crowd)\nfor p in world.crowd:\n    left -= p.cash\n"
        "    if left >= 0: out.append(p.name)\nreturn out",
        TELL,
    ),
]
OTHERS = [
    ("return [p.name for p in world.crowd if p.cash % 7]", TELL.replace("=hearer", "=[hearer, *world.names[:5]]")),
    ("return sorted(set(world.people).intersection(world.names))", TELL),
    ("return list(Counter(world.names + list(world.people)) - Counter(list(world.people)))", "pass"),
    ("return list(Evens(world.names) - world.dead)", "pass"),
    ("return sorted({p.name for p in world.graves} | set(world.names[:9]))", TELL),  # the dead may have namesakes
    (FLAGGED, "ctx.emit('to all', who=world.people[hearer])"),
]


@pytest.fixture
def session(body, tell):
    judge = "def visible_to(self, world, agent, field): return agent != 'p2'" if "to all" in tell else ""
    source = WORLD.replace("BODY", body.replace("\n", "\n    ")).replace("TELL", tell).replace("JUDGE", judge)
    made = Session(load_program(assemble(PRELUDE + source), FEATURES, print))
    yield made
    made.close()
    made.program.close()


def begin(session, size):
    session.load_state({})
    step(session, [{"kind": "setup", "seed": 0, "params": {"size": size}}])


def played(session, acts):
    with session.undone():
        session.printed = []
        return step(session, acts), session.printed, session.dump()


def random_act(dice):
    deed = dice.choice(["bear", "bear", "bear", "kill", "erase", "pay", "turn"])
    details = {"deed": deed, "number": dice.randrange(12), "at": dice.randrange(12), "stands": dice.random() < 0.75}
    return inputs.act(f"p{dice.randrange(12)}", "go", details)


@pytest.mark.parametrize(("body", "tell"), FLAT + OTHERS, ids=lambda text: text[:40])
def test_a_tick_is_the_same_and_its_cost_is_flat(session, body, tell, monkeypatch):
    monkeypatch.setattr(tallies, "FEWEST_ITEMS", 1)
    emit = WritingContext.emit

    def emit_with_fuel_left(ctx, *args, **data):
        emit(ctx, *args, **data)
        session.events[-1]["fuel"] = meter.left()

    monkeypatch.setattr(WritingContext, "emit", emit_with_fuel_left)
    begin(session, 9)
    dice = random.Random(0)
    for _ in range(3):
        acts = [random_act(dice) for _ in range(40)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(session, "update_roster", lambda mark: session.refresh_roster())
            expected = played(session, acts)
        assert played(session, acts) == expected
        assert not expected[0].faults
    if (body, tell) in FLAT:
        assert passes_over_all(session, 60) <= 8


def passes_over_all(session, size):
    """How often a tick of deaths, births and refusals lists or indexes all the agents. Some victims then try to act.

    To tell a newborn or the dead a secret costs a run of @agents, in fuel and so in time.
    """
    begin(session, size)
    deeds = [("erase", 1, True), ("bear quietly", size, True), ("erase", 0, False), ("kill", 0, True)]
    acts = []
    for number in range(size):
        deed, offset, stands = deeds[number % 4]
        acts.append(
            inputs.act(
                f"p{number}", "go", {"deed": deed, "number": number + offset, "stands": stands, "tells_the_dead": False}
            )
        )
    passes = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(membership, "_AGENTS_PER_CHECK", 1)  # as many checks as a large world would get
        for owner, name in ((Session, "list_agents"), (follower.Follower, "__init__")):
            real = getattr(owner, name)
            patch.setattr(owner, name, lambda *args, real=real: passes.append(real) or real(*args))
        outcomes = step(session, acts).outcomes
    assert "there is no agent" in str(outcomes)
    return len(passes)
