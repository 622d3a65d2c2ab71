"""Schelling's segregation: whoever has too few neighbours like them moves to a random empty cell."""

from typing import Literal

from worldcode.lang import Context, Record, done, invariant, metric, rule, setup

EMPTY = 0


class World(Record):
    size: int = 0
    homophily: float = 0.4
    cells: list[Literal[0, 1, 2]] = []  # row by row: empty, or the group that lives there
    unhappy: list[int] = []  # the cells of those who will move
    population: int = 0


def find_unhappy(world: World) -> list[int]:
    size, cells = world.size, world.cells
    # A border of empty cells saves testing for the edge.
    blank = [EMPTY] * (size + 2)
    rows = [blank, *([EMPTY, *cells[y * size : (y + 1) * size], EMPTY] for y in range(size)), blank]
    unhappy = []
    for y in range(size):
        above, row, below = rows[y : y + 3]
        for x in range(size):
            if group := row[x + 1]:
                around = [
                    above[x],
                    above[x + 1],
                    above[x + 2],
                    row[x],
                    row[x + 2],
                    below[x],
                    below[x + 1],
                    below[x + 2],
                ]
                neighbours = 8 - around.count(EMPTY)
                if not neighbours or around.count(group) / neighbours < world.homophily:
                    unhappy.append(y * size + x)
    return unhappy


@setup
def scatter(
    world: World, ctx: Context, size: int = 20, density: float = 0.8, minority: float = 0.5, homophily: float = 0.4
) -> None:
    world.size, world.homophily = size, homophily
    for _ in range(size * size):
        if ctx.random.random() < density:
            world.cells.append(2 if ctx.random.random() < minority else 1)
            world.population += 1
        else:
            world.cells.append(0)
    world.unhappy = find_unhappy(world)


@rule
def move(world: World, ctx: Context) -> None:
    cells, movers = world.cells, list(world.unhappy)
    vacant = [at for at, group in enumerate(cells) if group == EMPTY]
    ctx.random.shuffle(movers)
    for home in movers if vacant else []:
        pick = ctx.random.randrange(len(vacant))
        cells[vacant[pick]], cells[home] = cells[home], 0
        vacant[pick] = home
    world.unhappy = find_unhappy(world)


@invariant
def nobody_is_lost(world: World) -> bool:
    return len(world.cells) - world.cells.count(0) == world.population


@metric
def percent_happy(world: World) -> float | None:
    return 100 * (1 - len(world.unhappy) / world.population) if world.population else None


@done
def everyone_is_happy(world: World) -> bool:
    return not world.unhappy
