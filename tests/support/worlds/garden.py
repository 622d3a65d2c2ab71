"""A small world with one kind of artifact, for tests."""

from worldcode.lang import (
    Agent,
    Record,
    action,
    agents,
    artifact,
    artifact_property,
    brief,
    disturbance,
    metric,
    require,
    rule,
    setup,
    trial,
    view,
)
from worldcode.parts import Workshop

IDEAL = 0.6


class World(Record):
    workshop: Workshop = Workshop()
    soil: dict[str, float] = {}
    wood: dict[str, int] = {}


def health(moisture):
    return 1 - abs(moisture - IDEAL)


@setup
def found(world, ctx):
    world.soil = {"north": 0.5, "south": 0.5}
    world.wood = {"ada": 3, "ben": 3, "cy": 3}


@agents
def gardeners(world):
    return list(world.wood)


@artifact(
    sensors={"moisture": (0, 1)},
    actuators={"water": (0, 0.2)},
    memory={"runs": (0, 1000)},
    threshold=0.85,
    needs_test=True,
)
def pump(world, ctx, machine):
    """Waters its bed."""
    water = machine.run(moisture=world.soil[machine.site])["water"]
    world.soil[machine.site] = min(1.0, world.soil[machine.site] + water)


@artifact_property(of="pump")
def never_waters_flooded_soil(before, after):
    """It gives no water at a moisture of 0.9 or more."""
    return before["moisture"] < 0.9 or after["water"] == 0


@trial(of="pump")
def a_dry_month(machine, random):
    moisture, scores = 0.5, []
    for _ in range(20):
        moisture = max(0.0, moisture + machine.run(moisture=moisture)["water"] - random.uniform(0, 0.1))
        scores.append(health(moisture))
    return scores


@disturbance
def drought(world, ctx):
    for bed in world.soil:
        world.soil[bed] = max(0.0, world.soil[bed] - 0.15)


@rule
def dry_out(world, ctx):
    for bed in world.soil:
        world.soil[bed] = max(0.0, world.soil[bed] - ctx.random.uniform(0, 0.1))


@action
def write(world, ctx, source: str, claim: str = ""):
    ctx.emit("written", to=ctx.actor, skill=world.workshop.write(ctx, "pump", source, claim))


@action
def fork(world, ctx, skill: str, source: str):
    ctx.emit("written", to=ctx.actor, skill=world.workshop.fork(ctx, skill, source))


@action
def test(world, ctx, skill: str):
    ctx.emit("tested", to=ctx.actor, **world.workshop.test(ctx, skill))


@action
def build(world, ctx, skill: str, bed: str):
    require(bed in world.soil and world.wood[ctx.actor] > 0, "you need a bed and some wood")
    world.wood[ctx.actor] -= 1
    world.workshop.build(ctx, skill, bed)


@action
def teach(world, ctx, pupil: Agent, skill: str):
    world.workshop.teach(ctx, pupil, skill)


@action
def publish(world, ctx, skill: str, cites: list[str]):
    world.workshop.publish(ctx, skill, cites)


@view
def look(world, ctx):
    return {"soil": world.soil, "skills": world.workshop.known(ctx.actor)}


@brief
def task(world, ctx):
    return "Keep the beds moist. " + world.workshop.manual(ctx)


@metric
def performance(world):
    return sum(health(moisture) for moisture in world.soil.values()) / len(world.soil)
