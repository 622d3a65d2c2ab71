"""For the web page: a large tile map with rooms and objects, and a game master that keeps inventing facts."""

from worldcode.lang import Record, act, action, agents, fact, game_master, policy, ruling, setup, view
from worldcode.parts import Facts, TileMap

ROOMS = "abcdefghijklmn"


class World(Record):
    map: TileMap = TileMap()
    facts: Facts = Facts()


def row(y):
    return "####..####" * 14 if y % 10 == 0 else "".join(f"{'.' if y % 10 == 5 else '#'}{room * 9}" for room in ROOMS)


@setup
def found(world, ctx, last: int = 0):
    world.map.rows = [row(y) for y in range(100)]
    world.map.areas = {room: f"Wing {room}" for room in ROOMS}
    world.map.objects = {f"{x},{y}": "bench" for x in range(2, 140, 5) for y in range(2, 100, 5)}
    world.map.sites = {f"w{number}": f"{5 * number + 1},{10 * (number % 10) + 5}" for number in range(25)}


@agents
def walkers(world):
    return list(world.map.sites)


@action
def stroll(world, ctx):
    x, y = world.map.point(world.map.sites[ctx.actor])
    world.map.sites[ctx.actor] = f"{(x + 1) % 140},{y}"


@game_master
def steward(world, ctx, text):
    return ruling("it is noted", facts=fact(f"note_{ctx.random.randrange(50)}", ctx.tick, "when it was last noted"))


@view
def look(world, ctx):
    return {"site": world.map.sites[ctx.actor]}


@policy
def wander(seen, ctx):
    if ctx.actor == "w1":
        return act("attempt", text="I make my last note" if ctx.tick == ctx.params["last"] else "I make a note")
    return act("stroll")
