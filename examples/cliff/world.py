"""Sutton and Barto's cliff walk: cross from one corner to the next without stepping over the edge between them.

It is a world for one walker, and also a model of Gymnasium's CliffWalking-v1, with the same observations and actions.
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
    view,
)

ROWS, COLUMNS = 4, 12
START, GOAL = 36, 47  # the ends of the bottom row; the cells between them are the cliff
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left
STEP, FALL = -1, -100

Cell = Annotated[int, Field(ge=0, lt=ROWS * COLUMNS)]


class World(Record):
    cell: Cell = START
    earned: int = 0


def is_cliff(cell: int) -> bool:
    return START < cell < GOAL


@agents
def walkers(world: World) -> list[str]:
    return ["walker"]


@correct
def locate(world: World, observation: int) -> None:
    world.cell = observation


@predict
def advance(world: World, move: int) -> None:
    row, column = divmod(world.cell, COLUMNS)
    down, right = MOVES[move]
    cell = min(max(row + down, 0), ROWS - 1) * COLUMNS + min(max(column + right, 0), COLUMNS - 1)
    world.cell, world.earned = (START, FALL) if is_cliff(cell) else (cell, STEP)


@action
def walk(world: World, ctx: Context, move: Annotated[int, Field(ge=0, le=3)]) -> None:
    """0 goes up, 1 right, 2 down and 3 left."""
    advance(world, move)


@view
def look(world: World, ctx: Context) -> Cell:
    return world.cell


@reward
def effort(world: World, ctx: Context) -> float:
    return world.earned


@done
def arrived(world: World) -> bool:
    return world.cell == GOAL


@invariant
def nobody_stands_on_air(world: World) -> bool:
    return not is_cliff(world.cell)


@example
def a_fall_leads_back_to_the_start(sim: Sim) -> None:
    for move in (0, 1, 2):
        assert sim.act("walker", "walk", move=move).ok
    assert (sim.view("walker"), sim.world.earned) == (START, FALL)
