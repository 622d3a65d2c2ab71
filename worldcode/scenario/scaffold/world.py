"""Villagers share a lake. Edit this, then try: worldcode check"""

from typing import Annotated

from worldcode.lang import (
    Context,
    Field,
    Record,
    Secret,
    Sim,
    act,
    action,
    agents,
    brief,
    example,
    invariant,
    metric,
    policy,
    require,
    rule,
    setup,
    view,
)

CAPACITY = 100


class Villager(Record):
    fish: Secret[Annotated[int, Field(ge=0)]] = 0


class World(Record):
    villagers: dict[str, Villager] = {}
    lake: Annotated[int, Field(ge=0)] = CAPACITY


@setup
def settle(world: World, ctx: Context, villagers: int = 4) -> None:
    for number in range(villagers):
        world.villagers[f"v{number}"] = Villager()


@agents
def everyone(world: World) -> list[str]:
    return list(world.villagers)


@action
def catch(world: World, ctx: Context, fish: Annotated[int, Field(ge=1, le=10)]) -> None:
    """Take fish from the lake."""
    require(fish <= world.lake, "the lake has too few fish")
    world.lake -= fish
    world.villagers[ctx.actor].fish += fish


@rule
def breed(world: World, ctx: Context) -> None:
    world.lake = min(CAPACITY, world.lake + world.lake // 5)


@view
def look(world: World, ctx: Context) -> dict:
    return {"lake": world.lake, "my_fish": world.villagers[ctx.actor].fish}


@brief
def who_i_am(world: World, ctx: Context) -> str:
    return "You fish for a living, in a lake that you share. It regrows by a fifth each tick."


@policy
def modest(seen: dict, ctx: Context):
    return act("catch", fish=ctx.random.randint(1, 6)) if seen["lake"] > 40 else None


@invariant
def the_lake_never_overflows(world: World) -> bool:
    return world.lake <= CAPACITY


@metric
def lake(world: World) -> int:
    return world.lake


@example
def a_catch_leaves_the_lake(sim: Sim) -> None:
    assert sim.act("v0", "catch", fish=3).ok
    assert sim.world.lake == CAPACITY - 3
