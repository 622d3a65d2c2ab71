"""A world whose every result can be worked out by hand, and helpers for its sweeps."""

from pathlib import Path

from support.harness import PRELUDE

WORLD = f"""{PRELUDE}
STEP = 1
LIMIT = 10**6


class World(Record):
    total: int = 0
    roll: int = 0
    bonus: int = 0
    cursed: bool = False
    coins: dict[str, int] = {{}}


@setup
def begin(world: World, ctx: Context, bonus: int = 0, curse: int = -1, people: int = 2) -> None:
    world.roll, world.bonus = ctx.random.randint(1, 1000), bonus
    world.cursed = world.roll == curse
    world.coins = {{f"p{{n}}": n for n in range(people)}}


@agents
def everyone(world: World) -> list[str]:
    return list(world.coins)


@action
def work(world: World, ctx: Context) -> None:
    \"\"\"Earn a coin.\"\"\"
    world.coins[ctx.actor] += 1


@rule
def count(world: World, ctx: Context) -> None:
    world.total += STEP * ctx.random.randint(1, 6) + world.bonus


@invariant
def is_not_cursed(world: World) -> bool:
    return not (world.cursed and world.total > 12)


@metric
def total(world: World) -> int:
    return world.total


@metric
def coins(world: World) -> dict[str, int]:
    return dict(world.coins)
"""


def design(arms, **settings):
    """Writes the world to dice.py, and gives a small sweep of it."""
    Path("dice.py").write_text(WORLD)
    return {"name": "s", "source": "dice.py", "ticks": 4, "seeds": 3, "arms": arms} | settings


def row(result, metric, arm):
    """The one row of a sweep's table for that metric and arm."""
    (match,) = [entry for entry in result["metrics"] if (entry["metric"], entry["arm"]) == (metric, arm)]
    return match


def statuses(result):
    return [run["status"] for run in result["runs"]]


def commit_ids(result):
    return {run["branch"]: run["commit"] for run in result["runs"]}
