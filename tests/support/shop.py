"""A tiny world of two shoppers, for tests of the gate and of proposals."""

import pytest

SHOP = """
PRICE = 2
GIFT = 1

class Person(Record):
    cash: Secret[Annotated[int, Field(ge=0)]] = 50
    bread: int = 0

class World(Record):
    people: dict[str, Person] = {}
    till: int = 0
    minted: int = 0
    note: str = "7"

@setup
def found(world, ctx):
    world.people = {"a": Person(), "b": Person()}
    world.minted = 100

@agents
def everyone(world):
    return list(world.people)

@action
def buy(world, ctx):
    me = world.people[ctx.actor]
    require(me.cash >= PRICE, "too dear")
    me.cash -= PRICE
    me.bread += GIFT
    world.till += PRICE

@view
def look(world, ctx):
    return world.people[ctx.actor]

@policy
def shopper(seen, ctx):
    return act("buy")

@invariant
def conserved(world):
    return world.till + sum(person.cash for person in world.people.values()) == world.minted
"""


@pytest.fixture
def shop(start):
    """Starts a tiny world with a short search. `patches` goes in the scenario's [patches], and `more` in the world."""
    return lambda patches="", more="": start(SHOP + more, f"[patches]\neffort = 0.02\n{patches}")
