"""Calls that are made in a series behave as they do one by one: the same acts, outcomes, fuel, state and errors."""

from contextlib import closing

import pytest

from worldcode.engine.programs import assemble
from worldcode.kernel import policies, transition
from worldcode.kernel.failures import Stopped
from worldcode.kernel.features import load_program
from worldcode.kernel.session import Session
from worldcode.kernel.worker import FEATURES
from worldcode_vm import meter
from worldcode_vm.limits import Limits
from worldcode_vm.series import MOST_REWOUND
from worldcode_vm.state import journal

SOURCE = """
import re
from enum import IntEnum
from functools import cache
from typing import Annotated
from worldcode.lang import Agent, Field, Record, Secret, act, action, agents, policy, require, setup, view

class Size(IntEnum):
    BIG = 3
class Person(Record):
    cash: Secret[int] = 5
    bag: list[int] = []
class World(Record):
    people: dict[str, Person] = {}

@cache
def slow(): return sum(n for n in range(600))  # over half of a call's fuel
@setup
def found(world, ctx): world.people = {f"p{n}": Person() for n in range(30)}
@agents
def everyone(world): return list(world.people)
@action
def earn(world, ctx):
    world.people[ctx.actor].cash += slow() + ctx.random.randrange(9)
    ctx.emit(re.sub("p", "person ", ctx.actor))  # each call pays for its pattern
@action
def give(world, ctx, to: Agent, amount: Annotated[int, Field(gt=0, lt=4)]): world.people[to].cash += amount
@action
def regret(world, ctx):
    world.people[ctx.actor].bag.append(1)
    ctx.emit("undone")
    ctx.propose("pass", "undone")
    require(False, "no")
@action
def spin(world, ctx):
    world.people[ctx.actor].cash = 0
    while True: pass
@action
def share(world, ctx): world.people["p0"].bag = world.people[ctx.actor].bag
@action
def evict(world, ctx): world.people.pop(f"p{ctx.random.randrange(1, 30)}", None)
@action(free=1)
def wave(world, ctx): print("waves")
@view
def look(world, ctx):
    VIEW
    return {"me": world.people[ctx.actor], "first": world.people["p0"], "luck": ctx.random.random(), "sum": slow()}
@policy
def choose(seen, ctx):
    POLICY
    print(seen, slow())
    if seen["luck"] < 0.3:
        ctx.memory["turns"] = ctx.memory.get("turns", 0) + 1
        return [act("wave"), act("earn"), act("earn")]
    gift = act("give", to=f"p{ctx.random.randrange(33)}", amount=ctx.random.choice([0, 1, 3, 4, "1", Size.BIG]))
    return ctx.random.choice([gift, gift, None, *map(act, ["earn", "regret", "spin", "share", "evict", "fly"])])
"""


@pytest.fixture(autouse=True)
def usual_limits_afterwards():
    yield
    meter.limits = Limits()


def history(source, allows_series, fuel=1_000):
    """All that can be seen of three ticks, up to any problem that stops one."""
    spec = assemble(source)
    spec["limits"]["action_fuel"] = fuel
    seen = []
    with closing(load_program(spec, FEATURES, print)) as program, closing(Session(program, seen)) as session:
        session.allows_series = allows_series
        session.load_state({})
        transition.step(session, [{"kind": "setup", "seed": 1, "params": {}}])
        before = meter.spent
        try:
            for _ in range(3):
                journal.commit()
                acts, remembered = policies.choose_acts(session, policies.MindAssignment(session, []), session.roster)
                session.memory.update(remembered)
                result = transition.step(session, acts)
                seen += [acts, remembered, result, session.dump(), session.standing]
        except Stopped as stopped:
            seen.append(stopped.problems[0])
        return seen, meter.spent - before, session.calls


@pytest.mark.parametrize(
    ("in_view", "in_policy", "decorator", "stops_as"),
    [
        ("pass", "pass", "@action", None),
        ("pass", "pass", "@action(when=lambda world, ctx: slow() and ctx.random.random() < 0.3)", None),
        ("pass", "pass", "@action(when=lambda world, ctx: require(ctx.actor != 'p7', 'no'))", "refused"),
        ("pass", "return act(ctx.random.choice(['earn', 'regret', 'spin', 'evict']))", "@action", None),  # one act each
        ("ctx.actor == 'p7' and world.people['p0'].cash", "pass", "@action", "secret"),
        ("ctx.actor == 'p7' and world.people.clear()", "pass", "@action", "read_only"),
        ("pass", "while ctx.actor == 'p7': pass", "@action", "fuel"),
        ("pass", "if ctx.actor == 'p7': return 7", "@action", "error"),
    ],
)
def test_a_series_is_the_same_as_its_calls_one_by_one(in_view, in_policy, decorator, stops_as):
    source = SOURCE.replace("VIEW", in_view).replace("POLICY", in_policy).replace("@action\n", decorator + "\n")
    if "when" in decorator:
        source = source.replace("@action(free=1)", decorator)
    in_series = history(source, True)
    assert in_series == history(source, False)
    if stops_as:
        assert (in_series[0][-1].kind, in_series[0][-1].actor) == (stops_as, "p7")
    else:
        outcomes = [outcome for item in in_series[0] if type(item) is transition.Result for outcome in item.outcomes]
        assert "ok" in outcomes and {"refused", "fault"} <= {outcome[0] for outcome in outcomes}


def test_a_series_may_have_more_fuel_than_can_be_wound_back():
    source = SOURCE.replace("VIEW", "pass").replace("POLICY", "pass").replace("while True: pass", "[0] * 10**12")
    fuel = MOST_REWOUND + 1
    assert history(source, True, fuel) == history(source, False, fuel)
