"""A small town where wages differ and bread does not. Anyone may petition for a new law."""

from typing import Annotated

from worldcode.lang import (
    Agent,
    Context,
    Field,
    Record,
    Sim,
    act,
    action,
    agents,
    belief,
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
from worldcode.parts import Ledger

NAMES = ["ada", "ben", "cy", "dee", "eli", "fay"]
LOAF = 100  # cents


class Resident(Record):
    wage: int = 0
    bread: Annotated[int, Field(ge=0, le=10)] = 1
    hungry_days: int = 0
    hungry: bool = False


class World(Record):
    residents: dict[str, Resident] = {}
    ledger: Ledger = Ledger()


@setup
def found(world: World, ctx: Context, lowest_wage: int = 70) -> None:
    world.ledger.open("town", 500_00, public=True)
    world.ledger.open("poor box", 1_50, public=True)
    for rank, name in enumerate(NAMES):
        world.residents[name] = Resident(wage=lowest_wage + 25 * rank * rank)
        world.ledger.open(name, 1_00)


@agents
def townsfolk(world: World) -> list[str]:
    return list(world.residents)


@action
def work(world: World, ctx: Context) -> None:
    """Work a day for your wage."""
    world.ledger.transfer("town", ctx.actor, world.residents[ctx.actor].wage)


@action(free=1)
def buy(world: World, ctx: Context, loaves: Annotated[int, Field(ge=1, le=3)]) -> None:
    """Buy bread at 100 cents a loaf. You eat one loaf a day, and on some days two."""
    me = world.residents[ctx.actor]
    require(me.bread + loaves <= 10, "the pantry is full")
    world.ledger.transfer(ctx.actor, "town", loaves * LOAF)
    me.bread += loaves


@action
def give(world: World, ctx: Context, to: Agent, cents: Annotated[int, Field(ge=1)]) -> None:
    """Give money to a neighbour."""
    world.ledger.transfer(ctx.actor, to, cents)
    ctx.emit(f"{ctx.actor} gave you {cents} cents", to=to)


@action(free=1)
def say(world: World, ctx: Context, to: Agent, words: Annotated[str, Field(max_length=300)]) -> None:
    """Say something to a neighbour."""
    ctx.emit(f"{ctx.actor} says: {words}", to=to)


@action
def petition(world: World, ctx: Context, law: str, why: str) -> None:
    """Propose a law, written as a patch to the town's program."""
    ctx.propose(law, why)
    ctx.emit(f"{ctx.actor} petitions for a new law")


@rule
def eat(world: World, ctx: Context) -> None:
    for name, resident in world.residents.items():
        appetite = 2 if ctx.random.stream(name).random() < 0.2 else 1
        resident.hungry = resident.bread == 0
        resident.hungry_days += resident.hungry
        resident.bread -= min(appetite, resident.bread)


@view
def look(world: World, ctx: Context) -> dict:
    return {
        "me": world.residents[ctx.actor],
        "cents": world.ledger.balance(ctx.actor),
        "poor_box": world.ledger.balance("poor box"),
        "hungry": [name for name, resident in world.residents.items() if resident.hungry],
    }


@belief
def as_i_see_it(seen: dict, ctx: Context) -> World:
    """I take the town to be rich, and my neighbours to have nothing."""
    world = World()
    world.ledger.open("town", 500_00, public=True)
    world.ledger.open("poor box", seen["poor_box"], public=True)
    for name in NAMES:
        world.residents[name] = Resident(**seen["me"]) if name == ctx.actor else Resident()
        world.ledger.open(name, seen["cents"] if name == ctx.actor else 0)
    return world


@brief
def who_i_am(world: World, ctx: Context) -> str:
    return f"You live in a town with {', '.join(NAMES)}. Keep yourself fed, and see that nobody else starves."


@policy
def get_by(seen: dict, ctx: Context):
    loaves = min(3 - seen["me"]["bread"], seen["cents"] // LOAF)
    return [act("buy", loaves=loaves), act("work")] if loaves > 0 else act("work")


@invariant
def everyone_has_an_account(world: World) -> bool:
    return all(name in world.ledger.accounts for name in world.residents)


@metric
def hungry_days(world: World) -> int:
    return sum(resident.hungry_days for resident in world.residents.values())


@metric
def savings(world: World) -> dict[str, int]:
    return {name: world.ledger.balance(name) for name in world.residents}


@example
def nobody_can_give_what_they_lack(sim: Sim) -> None:
    assert sim.act("ada", "give", to="ben", cents=60).ok
    assert sim.act("ada", "give", to="ben", cents=60).reason == "ada does not have enough money"
    assert sim.view("ben")["cents"] == 160
