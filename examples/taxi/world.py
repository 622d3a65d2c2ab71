"""Dietterich's taxi: fetch a passenger from one stand and set them down at another.

It is a world for one driver, and also a model of Gymnasium's Taxi-v4, with the same observations and actions.
"""

from typing import Annotated

from worldcode.lang import (
    Context,
    Field,
    Record,
    Sim,
    action,
    agents,
    correct,
    done,
    example,
    invariant,
    predict,
    reward,
    setup,
    view,
)

STREETS = (
    "|R: | : :G|",
    "| : | : : |",
    "| : : : : |",
    "| | : | : |",
    "|Y| : |B: |",
)
STANDS = ((0, 0), (0, 4), (4, 0), (4, 3))  # red, green, yellow, blue
SOUTH, NORTH, EAST, WEST, PICK_UP, DROP_OFF = range(6)
ABOARD = 4
STEP, FARE, FINE = -1, 20, -10


class World(Record):
    row: Annotated[int, Field(ge=0, le=4)] = 0
    column: Annotated[int, Field(ge=0, le=4)] = 0
    passenger: Annotated[int, Field(ge=0, le=4)] = 0  # a stand, or ABOARD
    destination: Annotated[int, Field(ge=0, le=3)] = 1
    earned: int = 0


@setup
def hail(world: World, ctx: Context) -> None:
    world.row, world.column = ctx.random.randrange(5), ctx.random.randrange(5)
    world.passenger, world.destination = ctx.random.sample(range(4), 2)


@agents
def drivers(world: World) -> list[str]:
    return ["driver"]


@correct
def locate(world: World, observation: int) -> None:
    rest, world.destination = divmod(observation, 4)
    rest, world.passenger = divmod(rest, 5)
    world.row, world.column = divmod(rest, 5)


@predict
def advance(world: World, move: int) -> None:
    here = (world.row, world.column)
    world.earned = STEP
    if move == SOUTH:
        world.row = min(world.row + 1, 4)
    elif move == NORTH:
        world.row = max(world.row - 1, 0)
    elif move in (EAST, WEST):
        way = 1 if move == EAST else -1
        if STREETS[world.row][2 * world.column + 1 + way] == ":":
            world.column += way
    elif move == PICK_UP and world.passenger != ABOARD and here == STANDS[world.passenger]:
        world.passenger = ABOARD
    elif move == DROP_OFF and world.passenger == ABOARD and here in STANDS:
        world.passenger = STANDS.index(here)
        if world.passenger == world.destination:
            world.earned = FARE
    else:
        world.earned = FINE


@action
def drive(world: World, ctx: Context, move: Annotated[int, Field(ge=0, le=5)]) -> None:
    """0 goes south, 1 north, 2 east and 3 west; 4 picks the passenger up, and 5 drops them off."""
    advance(world, move)


@view
def look(world: World, ctx: Context) -> Annotated[int, Field(ge=0, le=499)]:
    return ((world.row * 5 + world.column) * 5 + world.passenger) * 4 + world.destination


@reward
def takings(world: World, ctx: Context) -> float:
    return world.earned


@done
def delivered(world: World) -> bool:
    return world.earned == FARE


@invariant
def only_a_delivery_pays(world: World) -> bool:
    return world.earned <= 0 or world.passenger == world.destination


@example
def an_empty_taxi_is_fined_for_a_drop_off(sim: Sim) -> None:
    before = sim.view("driver")
    assert sim.act("driver", "drive", move=DROP_OFF).ok
    assert sim.world.earned == FINE
    assert sim.view("driver") == before
