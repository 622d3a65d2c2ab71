"""Three gardeners. It is small, and uses one of each thing that a repository can hold."""

from worldcode.lang import (
    Agent,
    Context,
    Record,
    Secret,
    act,
    action,
    agents,
    artifact,
    artifact_property,
    fact,
    game_master,
    invariant,
    metric,
    policy,
    require,
    rule,
    ruling,
    setup,
    trial,
    view,
)
from worldcode.parts import Facts, Ledger, Workshop

FEE = 2


class Gardener(Record):
    soil: float = 0.5
    wish: Secret[str] = "roses"


class World(Record):
    gardeners: dict[str, Gardener] = {}
    ledger: Ledger = Ledger()
    workshop: Workshop = Workshop()
    facts: Facts = Facts()


@setup
def plant(world: World, ctx: Context, cents: int = 100) -> None:
    world.ledger.open("club", public=True)
    for name in ("ada", "ben", "cy"):
        world.gardeners[name] = Gardener()
        world.ledger.open(name, cents)


@agents
def everyone(world: World) -> list[str]:
    return list(world.gardeners)


@action
def give(world: World, ctx: Context, to: Agent, cents: int) -> None:
    """Give money to a gardener."""
    world.ledger.transfer(ctx.actor, to, cents)
    ctx.emit(f"{ctx.actor} gives you {cents}", to=to)


@action
def invent(world: World, ctx: Context, source: str) -> None:
    """Write a pump's program, test it, and build the pump."""
    require(not world.workshop.at(ctx.actor), "you have a pump")
    skill = world.workshop.write(ctx, "pump", source, "it keeps the soil moist")
    world.workshop.test(ctx, skill)
    world.workshop.build(ctx, skill, ctx.actor)


@artifact(sensors={"soil": (0, 1)}, actuators={"water": (0, 0.2)}, threshold=0.8)
def pump(world, ctx, machine):
    """Waters its builder's bed."""
    bed = world.gardeners[machine.site]
    bed.soil = min(1.0, bed.soil + machine.run(soil=bed.soil)["water"])


@artifact_property(of="pump")
def spares_wet_soil(before, after):
    return before["soil"] < 0.9 or after["water"] == 0


@trial(of="pump")
def a_dry_week(machine, random):
    soil, scores = 0.5, []
    for _ in range(7):
        soil += machine.run(soil=soil)["water"] - random.uniform(0, 0.1)
        scores.append(1 - abs(soil - 0.6))
    return scores


@rule
def a_day_passes(world: World, ctx: Context) -> None:
    for name, bed in world.gardeners.items():
        bed.soil *= ctx.random.uniform(0.8, 1)
        world.ledger.transfer(name, "club", min(FEE, world.ledger.balance(name)))


@game_master
def warden(world, ctx, text):
    return ruling("the gate stands open", facts=fact("gate_open", True, "whether the gate is open"), to=None)


@view
def look(world: World, ctx: Context) -> dict:
    return {"gardeners": world.gardeners, "cents": world.ledger.balance(ctx.actor)}


@policy
def potter(seen: dict, ctx: Context):
    ctx.memory["days"] = ctx.memory.get("days", 0) + 1
    if ctx.memory["days"] > 1:
        return act("give", to="ada", cents=ctx.random.randint(1, 5))
    if ctx.actor == "ben":
        return act("invent", source="water = max(0.6 - soil, 0)")
    return act("attempt", text="open the gate")


@invariant
def the_club_is_no_bank(world: World) -> bool:
    return world.ledger.balance("club") >= 0 and all(0 <= bed.soil <= 1 for bed in world.gardeners.values())


@metric
def club(world: World) -> int:
    return world.ledger.balance("club")
