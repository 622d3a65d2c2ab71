"""A small open-ended world, for tests."""

from worldcode.lang import (
    Agent,
    Record,
    Secret,
    act,
    action,
    agents,
    fact,
    game_master,
    invariant,
    metric,
    require,
    rule,
    ruling,
    setup,
    view,
)
from worldcode.parts import Facts


class Guest(Record):
    coins: Secret[int] = 10
    warm: int = 0


class World(Record):
    guests: dict[str, Guest] = {}
    facts: Facts = Facts()

    def coins(self):
        return sum(guest.coins for guest in self.guests.values())


@setup
def found(world, ctx, most: int = 10, idle: int = 5, steady: int = 1000):
    world.guests = {name: Guest() for name in ("ada", "ben", "cy")}
    world.facts.limit(most=most, idle=idle, steady=steady)


@agents
def guests(world):
    return list(world.guests)


@action
def pay(world, ctx, to: Agent, coins: int):
    """Give coins to a guest."""
    require(0 < coins <= world.guests[ctx.actor].coins, "not enough coins")
    world.guests[ctx.actor].coins -= coins
    world.guests[to].coins += coins


@rule
def hearth(world, ctx):
    if world.facts.get("fire_lit", False):
        for guest in world.guests.values():
            guest.warm += 1


@game_master
def landlord(world, ctx, text):
    if "bribe" in text:
        return ruling("coins change hands", acts=act("pay", to="ben", coins=6), to="ben", topic="bribe")
    if "fire" in text:
        return ruling("the fire catches", facts=fact("fire_lit", True, "whether the hearth burns"), to=None)
    if "sing" in text:
        songs = world.facts.get(text.split()[-1], 0)
        return ruling("a song", facts=fact(text.split()[-1], songs + 1, "how often it was sung", [ctx.actor]))
    return ruling("nothing comes of it")


@view
def look(world, ctx):
    return {"me": world.guests[ctx.actor], "facts": world.facts.shown(ctx.actor)}


@invariant
def coins_are_kept(world):
    return world.coins() == 30


@invariant
def the_roof_stays_on(world):
    return world.facts.get("roof", True) is not False


@metric
def richest(world):
    return max(guest.coins for guest in world.guests.values())


@metric
def warmth(world):
    return sum(guest.warm for guest in world.guests.values())
