"""Leans on everything that CPython does differently from version to version, process to process or CPU to CPU."""

import heapq
import math
import statistics
from collections import Counter

from worldcode.lang import (
    Agent,
    Context,
    Record,
    Secret,
    act,
    action,
    agents,
    metric,
    policy,
    require,
    rule,
    setup,
    view,
)
from worldcode.parts import Ledger


class Trader(Record):
    mood: Secret[float] = 0.0
    friends: set[str] = set()
    home: tuple[int, int] = (0, 0)


class World(Record):
    traders: dict[str, Trader] = {}
    ledger: Ledger = Ledger()
    queue: list[tuple[float, str]] = []
    notes: dict[int, str] = {}
    signal: float = 1.0


@setup
def begin(world: World, ctx: Context) -> None:
    for name in {"ana", "bo", "cleo", "dmitri", "élodie", "fu"}:
        world.traders[name] = Trader(mood=ctx.random.gauss(0, 1), home=(ctx.random.randint(-5, 5), len(name)))
        world.ledger.open(name, ctx.random.randrange(10**12))


@agents
def everyone(world: World) -> list[str]:
    return list(world.traders)


@action
def befriend(world: World, ctx: Context, other: Agent, gift: int) -> None:
    me = world.traders[ctx.actor]
    me.friends ^= {other} | world.traders[other].friends
    world.ledger.transfer(ctx.actor, other, gift)
    require(ctx.random.random() < 0.8, f"{other} says no to {me.friends}")
    ctx.emit(f"{me!r} and {befriend}", to=me.friends, home=me.home)


@action(free=1)
def stumble(world: World, ctx: Context, how: int) -> None:
    del world.notes[next(iter(world.notes))]
    [
        lambda: 1.0 / 0,
        lambda: int("x"),
        lambda: [].pop(),
        lambda: stumble(world, ctx, how),
        lambda: 7 ** (10**6),
        lambda: None,
    ][how]()


@rule
def drift(world: World, ctx: Context) -> None:
    moods = [trader.mood for trader in world.traders.values()]
    world.signal = abs(sum([*moods, 1e16, 0.1, -1e16])) ** 0.37 + math.exp(math.sin(world.signal)) / math.log(
        2 + ctx.tick
    )
    for name in ctx.random.sample(list(world.traders), 3):
        world.traders[name].mood += ctx.random.betavariate(0.7, 2) - math.atan2(world.signal, 9)
        heapq.heappush(world.queue, (ctx.random.expovariate(2), name))
    heapq.heappop(world.queue)
    for attempt in (lambda: 1 // 0, lambda: min([]), lambda: float("no"), lambda: {}["k"], lambda: math.sqrt(-1)):
        try:
            attempt()
        except Exception as error:
            world.notes[ctx.random.randrange(20)] = f"{error!r} {(x for x in ())} {set(world.traders) - {'bo'}}"


@view
def look(world: World, ctx: Context) -> dict:
    return {"everyone": world.traders, "cents": world.ledger.balance(ctx.actor)}


@policy
def mingle(seen: dict, ctx: Context):
    ctx.memory.setdefault("met", set()).update(event["text"][:14] for event in ctx.events)
    other = ctx.random.choices(list(seen["everyone"]), weights=range(1, 7))[0]
    gift = seen["cents"] // (2 + len(ctx.memory["met"]))
    return [act("stumble", how=ctx.random.randrange(6)), act("befriend", other=other, gift=gift)]


@metric
def spread(world: World) -> dict[str, float]:
    moods = [trader.mood for trader in world.traders.values()]
    top = Counter(name for _, name in world.queue).most_common(1)
    return {"deviation": statistics.stdev(moods), "mean": statistics.mean(moods), **dict(top)}
