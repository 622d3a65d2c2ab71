"""The gate sees through `functools` and `operator`."""

import json

import pytest

BANK = """
import operator
from functools import cache, partial, reduce
from operator import attrgetter
class Person(Record):
    cash: int = 5
    pin: Secret[int] = 7
    def worth(self): return self.cash
class World(Record):
    people: dict[str, Person] = {"a": Person(), "b": Person()}
    fees: int = 0
@cache
def fee(n): return n
@protected
@cache
def floor(): return 0
@agents
def who(world): return list(world.people)
def holds(least, world, ctx): return world.people[ctx.actor].cash >= least
@action(when=partial(holds, 1))
def wait(world, ctx): pass
@rule
def charge(world, ctx): world.fees += fee(1)
@invariant
def solvent(world): return min(map(operator.methodcaller("worth"), world.people.values())) >= floor()
"""


@pytest.mark.slow
def test_a_patch_replaces_a_cached_function(start):
    main = start(BANK)
    main.run(1)
    main.propose("@cache\ndef fee(n): return 10 * n").approve()
    main.run(1)
    assert main.state()["fees"] == 11


@pytest.mark.parametrize(
    "patch",
    [
        "@protected\n@cache\ndef floor(): return -9",
        "class Person(Record):\n    cash: int = 5\n    pin: Secret[int] = 7\n    def worth(self): return 1",
    ],
)
def test_what_an_invariant_reaches_through_them_is_protected(start, patch):
    proposal = start(BANK).propose(patch)
    assert proposal.status == "refused" and "--amend" in json.dumps(proposal.to_json())


@pytest.mark.parametrize(
    "told",
    [
        "world.people['b'].pin",
        "attrgetter('pin')(world.people['b'])",
        "reduce(operator.add, map(attrgetter('pin'), [world.people['b']]))",
        "partial(pin_of, world)('b')",
    ],
)
@pytest.mark.slow
def test_a_secret_read_through_them_waits(start, told):
    patch = (
        f"def pin_of(world, name): return world.people[name].pin\n@action\ndef tell(world, ctx): ctx.emit(str({told}))"
    )
    assert "secrets" in start(BANK).propose(patch, agent="a").waits
