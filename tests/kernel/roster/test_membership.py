"""An agent that has left the roster acts no more, whatever @agents computes, and finding that out stays cheap."""

import json
import random

import pytest

from support.harness import PRELUDE
from worldcode.engine.programs import assemble
from worldcode.kernel.features import load_program
from worldcode.kernel.roster import tallies
from worldcode.kernel.session import Session
from worldcode.kernel.transition import step
from worldcode.kernel.worker import FEATURES
from worldcode.protocol import inputs
from worldcode_vm import meter

WORLD = """
from worldcode.parts import Ledger
import heapq, operator, statistics
from statistics import median
from functools import cache, partial, reduce
from operator import attrgetter as read, itemgetter, methodcaller
CASH = read("cash")
@cache
def scratch(): return []
FLOOR = -3
class Spot(Record):
    x: int = 0
class Person(Record):
    name: str = ""
    cash: Secret[int] = 20
    debt: int = 17
    spot: Spot = Spot(21)
    goods: dict[str, int] = {"rice": 20}
    def net(self): return self.cash - self.debt
    @property
    def solvent(self): return self.net() >= 0
class World(Record):
    people: dict[str, Person] = {}
    crowd: list[Person] = []
    teams: dict[str, dict[str, Person]] = {"a": {}, "b": {}}
    names: list[str] = []
    cash: dict[str, int] = {}
    debt: dict[str, int] = {}
    by_number: dict[int, int] = {}
    levels: list[int] = []
    bar: int = 17
    exit: Spot = Spot(17)
    ledger: Ledger = Ledger()
    def living(self): return [n for n, p in self.people.items() if p.solvent]
@setup
def begin(world, ctx, size: int = 0):
    for i in range(size):
        name = str(i)
        world.people[name] = Person(name)
        world.crowd.append(Person(name))
        world.teams["ab"[i % 2]][name] = Person(name)
        world.names.append(name)
        world.cash[name], world.debt[name], world.by_number[i] = 20, 17, 20
        world.levels.append(20)
        world.ledger.open(name, 20)
    world.ledger.open("bank", 10**6)
def change(world, i, by):
    name = str(i)
    for p in (world.people[name], world.crowd[i], world.teams["ab"[i % 2]][name]):
        p.cash += by
        p.spot.x += by
        p.goods["rice"] += by
    world.cash[name] += by
    world.by_number[i] += by
    world.levels[i] += by
    world.ledger.transfer(*(("bank", name) if by > 0 else (name, "bank")), abs(by))
@action(free=9)
def pay(world, ctx, to: Agent, by: int): change(world, int(to), by)
@action(free=9)
def mend(world, ctx, number: int):
    change(world, number, 2)
    world.people[str(number)].debt -= 1
@action(free=9)
def shuffle(world, ctx, number: int, stands: bool):
    name, first, other = str(number), world.people["0"], world.people[str(number)]
    world.cash[name], world.people[name] = world.cash.pop(name), world.people.pop(name)
    first.spot, other.spot = other.spot, first.spot
    first.spot.x -= 1
    require(stands, "undone")
def solvent(world, name): return world.cash[name] >= world.debt[name]
def survivors(w, margin=0): return sorted(n for n in w.people if w.people[n].net() >= margin)
def average(w): return statistics.mean(p.goods["rice"] / 3 for p in w.crowd)
@agents
def present(world):
    BODY
"""
# Each agent's place on these follows from its own numbers.
LOCAL = [
    "return [n for n, p in world.people.items() if p.cash > 16]",
    "return [n for n, p in world.people.items() if p.cash >= p.debt]",
    "return [n for n, p in world.people.items() if p.cash - 20 >= FLOOR]",
    "return [n for n, p in world.people.items() if p.cash >= world.bar]",
    "return [n for n, p in world.people.items() if p.cash % 8 > 0]",
    "return [n for n, p in world.people.items() if sum(p.goods.values()) >= p.debt]",
    "return [n for n, p in world.people.items() if p.spot != world.exit]",
    "return [n for n, p in world.people.items() if getattr(p, 'cash') >= p.debt]",
    "return [p.name for p in world.people.values() if p.solvent]",
    "return [p.name for p in world.crowd if p.net() >= 0]",
    "return [n for n, cash in world.cash.items() if cash > 16]",
    "return [n for n in world.names if solvent(world, n)]",
    "return [n for n in world.names if world.ledger.balance(n) >= world.debt[n]]",
    "return list(filter(lambda n: solvent(world, n), world.cash))",
    "return [str(i) for i, cash in world.by_number.items() if cash >= world.bar]",
    "return [str(i) for i, cash in enumerate(world.levels) if cash >= world.bar]",
    "return [f'{i}' for i in range(len(world.levels)) if world.levels[i] >= world.bar]",
    "return [n for n, cash in zip(world.names, world.levels) if cash >= world.bar]",
    "return [n for team in world.teams.values() for n, p in team.items() if p.solvent]",
    "return [n for n in world.teams['a'] if solvent(world, n)] + list(world.teams['b'])",
    "return [n for n, p in world.people.items() if CASH(p) > 16]",
    "return [n for n, p in world.people.items() if operator.ge(*read('spot.x', 'debt')(p))]",
    "return [n for n, p in world.people.items() if methodcaller('net')(p) >= 0]",
    "return list(filter(partial(solvent, world), world.cash))",
    "return world.living()",
    "return survivors(world)",
    "bar = world.bar\nleft = [p for p in world.crowd if p.cash >= bar]\nreturn [p.name for p in left]",
    "out = []\nfor n, p in world.people.items():\n    net = p.cash - p.debt\n    if net < 0: continue\n"
    "    out.append(n)\nout.sort()\nreturn out",
    "out = []\nfor team in world.teams.values():\n    for n in team:\n        if team[n].solvent: out.append(n)\n"
    "return out",
]
# On these it also follows from a total or a ranking, which is kept up to date.
TALLIED = [
    "mean = sum(world.cash.values()) / len(world.cash)\nreturn [n for n in world.cash if world.cash[n] >= mean - 1]",
    "return sorted(world.cash, key=world.cash.get)[2:]",
    "return [n for n, _ in sorted(world.cash.items(), key=itemgetter(1))[2:]]",
    "top = max(world.levels)\nreturn [n for n in world.cash if world.cash[n] >= top - 3]",
    "ranked = sorted(world.people, key=lambda n: world.people[n].spot.x, reverse=True)\n"
    "return ranked[: len(ranked) - 2]",
    "return heapq.nlargest(len(world.cash) - 1, world.people, key=lambda n: (world.people[n].net(), n))",
    "bar = average(world)\nreturn [n for n, p in world.people.items() if p.cash / 3 >= bar - 0.5]",
    "cash = [p.cash for p in world.people.values() if p.debt > 16]\nbar = median(cash) if len(cash) else 0\n"
    "return [n for n in world.cash if world.cash[n] >= bar - 1]",
    "total = count = 0\nfor p in world.crowd:\n    if p.debt < 17: continue\n    total += p.cash / 3\n    count += 1\n"
    "return [n for n in world.cash if world.cash[n] * count >= total * 3 - 6]",
    "out = []\nleft = 19 * len(world.cash)\nfor n in world.cash:\n    left -= world.cash[n]\n"
    "    if left > 0: out.append(n)\nreturn out",
]
# On these it depends on the others' numbers in some other way.
SHARED = [
    "bar = sum(world.levels[x % 6] for x in world.levels)\nreturn [n for n in world.cash if world.cash[n] * 6 >= bar]",
    "return [n for n in world.cash if sum(x > world.cash[n] for x in world.levels) < 4]",
    "return [p.name for p in sorted(world.crowd, key=CASH)[2:]]",
    "return reduce(lambda out, p: out + [p.name] * (p.spot != world.exit), world.crowd, [])",
    "return [n for n, p in world.people.items() if getattr(operator, 'attr' + 'getter')('cash')(p) > 16]",
    "return [n for n, cash in world.cash.items() if not (cash in scratch() or scratch().append(cash))]",
    "return list(world.people) if sum(world.levels) % 3 else world.names[:3]",
    "seen = set()\nreturn [n for n, cash in world.cash.items() if not (cash in seen or seen.add(cash))]",
    "total = 0\nreturn [n for n, cash in world.cash.items() if (total := total + cash) < 90]",
    "out = []\ntotal = 0\nfor n in world.cash:\n    if total < 70:\n        total += world.cash[n]\n"
    "        out.append(n)\nreturn out",
    "out = []\nlast = 0\nfor n, p in world.people.items():\n    if p.cash >= last: out.append(n)\n    last = p.cash\n"
    "return out",
    "out = []\nfor n, p in world.people.items():\n    if not p.solvent: break\n    out.append(n)\nreturn out",
    "out = []\nfor n, p in world.people.items():\n    if p.solvent and len(out) < 4: out.append(n)\nreturn out",
    "out = []\nseen = []\nfor n, p in world.people.items():\n    if p.cash not in seen: out.append(n)\n"
    "    seen.append(p.cash)\nreturn out",
]


@pytest.fixture
def begin():
    """Gives a session, after setup, of the world whose @agents has a given body."""
    sessions = []

    def begin(body, more=""):
        source = PRELUDE + WORLD.replace("BODY", body.replace("\n", "\n    ")) + more
        sessions.append(Session(load_program(assemble(source), FEATURES, print)))
        sessions[-1].load_state({})
        step(sessions[-1], [{"kind": "setup", "seed": 0, "params": {"size": 6}}])
        return sessions[-1]

    yield begin
    for session in sessions:
        session.close()
        session.program.close()


def random_acts(dice):
    """Payments among the first six agents, acts that can bring one back, and acts that move values about."""
    for _ in range(20):
        actor, other = str(dice.randrange(6)), dice.randrange(6)
        if dice.random() < 0.15:
            yield inputs.act(actor, "shuffle", {"number": other, "stands": dice.random() < 0.7})
        elif dice.random() < 0.8:
            yield inputs.act(actor, "pay", {"to": str(other), "by": dice.choice([-4, -2, 1])})
        else:
            yield inputs.act(actor, "mend", {"number": other})


@pytest.mark.parametrize("body", LOCAL + TALLIED + SHARED)
def test_outcomes_are_those_of_asking_agents_after_every_action(begin, body, monkeypatch):
    monkeypatch.setattr(tallies, "FEWEST_ITEMS", 1)
    session, dice = begin(body), random.Random(0)
    refused = 0
    for _ in range(4):
        acts = list(random_acts(dice))
        with session.undone():
            outcomes = step(session, acts).outcomes
        with session.undone(), pytest.MonkeyPatch.context() as patch:
            patch.setattr(session, "update_roster", lambda mark: session.refresh_roster())
            assert outcomes == step(session, acts).outcomes
        refused += sum(outcome != "ok" and "undone" not in str(outcome) for outcome in outcomes)
    assert 0 < refused < 80
    if body in LOCAL:
        for by in (1, -4):  # all stay, or all leave
            assert fuel_per_act(session, 60, by) < 1.2 * fuel_per_act(session, 15, by)
    if body in TALLIED:
        assert fuel_per_act(session, 60, 1, spared=59) < 1.5 * fuel_per_act(session, 15, 1, spared=14)


@pytest.mark.parametrize("body", [LOCAL[4], TALLIED[0], SHARED[1]])
def test_an_agent_that_leaves_by_arithmetic_is_shown_its_secrets_no_more(begin, body, monkeypatch):
    monkeypatch.setattr(tallies, "FEWEST_ITEMS", 1)
    telling = "@action(free=9)\ndef tell(world, ctx, who: str): ctx.emit('', to=who, you=world.people[who])\n"
    tell, ruin = inputs.act("2", "tell", {"who": "0"}), inputs.act("2", "pay", {"to": "0", "by": -4})
    events = step(begin(body, telling), [tell, ruin, tell]).events
    assert ["cash" in event["data"]["you"] for event in events] == [True, False]


def fuel_per_act(session, size, by, spared=0):
    """In a tick where every agent changes its own numbers. So many may be `spared` their act, by having left."""
    session.load_state({})
    step(session, [{"kind": "setup", "seed": 0, "params": {"size": size}}])
    acts = [inputs.act(str(i), "pay", {"to": str(i), "by": by}) for i in range(size)]
    before = meter.spent
    assert step(session, acts).outcomes.count("ok") >= size - spared
    return (meter.spent - before) / size


DUEL = """
from worldcode.parts import Facts
class Fighter(Record):
    damage: int = 1
    toughness: int = 10
class World(Record):
    fighters: dict[str, Fighter] = {"a": Fighter(), "b": Fighter()}
    facts: Facts = Facts()
@agents
def alive(world):
    return [n for n, f in world.fighters.items() if f.damage < f.toughness and not world.facts.get(f"gone_{n}")]
@action(free=2)
def shoot(world, ctx, who: Agent): world.fighters[who].damage += 20
@action
def motion(world, ctx): ctx.propose("X = 1", "why not")
@game_master
def judge(world, ctx, text):
    if text.startswith("curse"): return ruling("cursed", facts=fact("gone_" + text[-1], True, "cursed"))
    return ruling("shot", acts=[act("shoot", who=text[-1])])
"""


def test_two_fields_that_pass_each_other_in_one_action(start):
    swap = (
        "@action\ndef swap(world, ctx, who: Agent):\n    f = world.fighters[who]\n    f.damage, f.toughness = 12, 0.5"
    )
    main = start(DUEL.replace("toughness: int", "toughness: float") + swap)
    summary = main.run(1, actions=[line("a", "swap", who="b"), line("b", "swap", who="a")])
    assert (summary.ok, summary.refused) == (1, 1)


def line(agent, action, **args):
    return {"tick": 1, "agent": agent, "action": action, "args": args}


@pytest.mark.parametrize("verb", ["shoot", "curse"])
def test_a_ruling_that_removes_an_agent_ends_its_attempt(start, verb):
    main = start(DUEL)
    summary = main.run(1, actions=[line("a", "attempt", text=f"{verb} b"), line("b", "attempt", text=f"{verb} a")])
    assert (summary.ok, summary.refused) == (1, 1)
    assert "there is no agent" in json.dumps(main.actions())


def test_an_agent_that_removes_itself_neither_acts_nor_proposes_again(start):
    main = start(DUEL)
    summary = main.run(1, actions=[line("a", "shoot", who="a"), line("a", "shoot", who="b"), line("a", "motion")])
    assert (summary.ok, summary.refused) == (1, 2)
    assert main.state()["fighters"]["b"]["damage"] == 1
    assert not main.proposals()
