"""Inventors roam a valley, and program the pumps and heaters that keep its fields alive. The machines outlast them."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Annotated, Literal

from worldcode.lang import (
    Act,
    Agent,
    Context,
    Field,
    Goal,
    Machine,
    Random,
    Record,
    Secret,
    Sim,
    act,
    action,
    agents,
    artifact,
    artifact_property,
    brief,
    disturbance,
    example,
    goal,
    invariant,
    metric,
    policy,
    require,
    rule,
    setup,
    trial,
    view,
)
from worldcode.parts import Grid, Workshop

Kind = Literal["pump", "heater"]
Material = Literal["clay", "ore", "reed", "sand"]
KINDS: list[Kind] = ["pump", "heater"]
MATERIALS = ["clay", "ore", "reed", "sand"]
MIXES = ["+".join(pair) for pair in combinations(MATERIALS, 2)]
COSTS = {"write": 6, "fork": 6, "test": 4, "build": 2, "install": 1, "dismantle": 1}
COSTS |= {"inspect": 1, "teach": 1, "publish": 3}
MOST_ENERGY = 20

SENSORS = {"pump": {"moisture": (0, 1), "rain": (0, 1)}, "heater": {"warmth": (0, 1), "air": (0, 1)}}
ACTUATORS = {"pump": {"flow": (-0.2, 0.2)}, "heater": {"heat": (-0.2, 0.2)}}
MEMORY = {"pump": {}, "heater": {"store": (-1, 1)}}
IDEAL = {"moisture": 0.65, "warmth": 0.55}
SKIES = {  # the levels that each pulls the ground toward
    "fair": {"moisture": 0.45, "warmth": 0.45},
    "dry spell": {"moisture": 0.15, "warmth": 0.8},
    "downpour": {"moisture": 0.95, "warmth": 0.35},
    "cold snap": {"moisture": 0.4, "warmth": 0.1},
}


class Inventor(Record):
    trade: Kind = "pump"
    energy: Annotated[int, Field(ge=0, le=MOST_ENERGY)] = 10
    pack: dict[str, int] = dict.fromkeys(MATERIALS, 0)
    notebook: dict[str, str] = {}  # what each mix that it has tried makes
    draft: str | None = None  # the skill that it wrote last
    records: list[str] = []  # of its last test, if that came after the draft


class World(Record):
    grid: Grid = Grid()
    workshop: Workshop = Workshop()
    inventors: dict[str, Inventor] = {}
    fields: list[str] = []
    recipes: Secret[dict[str, str]] = {}  # the mix for each kind
    sky: str = "fair"
    sharing: bool = True
    born: int = 0


@setup
def settle(
    world: World,
    ctx: Context,
    inventors: Annotated[int, Field(ge=1, le=1000)] = 50,
    size: Annotated[int, Field(ge=1, le=100)] = 12,
    sharing: bool = True,
) -> None:
    world.grid, world.sharing = Grid(width=size, height=size, sight=2), sharing
    sites = world.grid.all_sites()
    world.fields = ctx.random.sample(sites, size)
    world.recipes = dict(zip(KINDS, ctx.random.sample(MIXES, 2), strict=True))
    for layer, level in SKIES["fair"].items():
        world.grid.cover(layer, level)
    for material in MATERIALS:
        world.grid.layers[material] = [ctx.random.choice([0, 5, 10]) for _ in sites]
    for number in range(inventors):
        arrive(world, Inventor(trade=KINDS[number % 2]), ctx.random.choice(sites))


def arrive(world: World, inventor: Inventor, site: str) -> str:
    name = f"i{world.born}"
    world.born += 1
    world.inventors[name] = inventor
    world.grid.put(name, site)
    return name


@agents
def living(world: World) -> list[str]:
    return list(world.inventors)


# The ground and the weather. Trials use the same physics as the fields.


def bounded(level: float) -> float:
    return 0.0 if level < 0 else 1.0 if level > 1 else level


def health(layer: str, level: float) -> float:
    return bounded(1 - 2.5 * abs(level - IDEAL[layer]))


def next_sky(sky: str, random: Random) -> str:
    return random.choice(list(SKIES)) if random.random() < 0.2 else sky


def weathered(levels: list[float], toward: float, random: Random) -> list[float]:
    pull = 0.25 * bounded(toward + random.uniform(-0.1, 0.1))
    return [0.75 * level + pull for level in levels]


def shift(world: World, layer: str, change: float) -> None:
    world.grid.layers[layer] = [bounded(level + change) for level in world.grid.layers[layer]]


@rule
def weather(world: World, ctx: Context) -> None:
    sky, world.sky = world.sky, next_sky(world.sky, ctx.random)
    if world.sky != sky:
        ctx.emit(f"the weather turns: {world.sky}")
    for layer, toward in SKIES[world.sky].items():
        world.grid.layers[layer] = weathered(world.grid.layers[layer], toward, ctx.random)


@disturbance
def long_drought(world: World, ctx: Context) -> None:
    shift(world, "moisture", -0.1)


@disturbance
def hard_winter(world: World, ctx: Context) -> None:
    shift(world, "warmth", -0.1)


@disturbance
def squalls(world: World, ctx: Context) -> None:
    if ctx.random.random() < 0.3:
        shift(world, "moisture", 0.3)
        shift(world, "warmth", ctx.random.choice([-0.25, 0.25]))


# The two kinds of machine. Their gauges are a little noisy.


def pumped(machine: Machine, moisture: float, sky: str, random: Random) -> float:
    gauge = moisture + random.uniform(-0.03, 0.03)
    return bounded(moisture + machine.run(moisture=gauge, rain=SKIES[sky]["moisture"])["flow"])


def heated(machine: Machine, warmth: float, sky: str, random: Random) -> float:
    gauge = warmth + random.uniform(-0.03, 0.03)
    return bounded(warmth + machine.run(warmth=gauge, air=SKIES[sky]["warmth"])["heat"])


@artifact(sensors=SENSORS["pump"], actuators=ACTUATORS["pump"], threshold=0.8)
def pump(world: World, ctx: Context, machine: Machine) -> None:
    """Adds `flow` to its field's moisture, which the weather pulls toward `rain`."""
    moisture = world.grid.get("moisture", machine.site)
    world.grid.set("moisture", machine.site, pumped(machine, moisture, world.sky, ctx.random))


@artifact(
    sensors=SENSORS["heater"], actuators=ACTUATORS["heater"], memory=MEMORY["heater"], threshold=0.8, needs_test=True
)
def heater(world: World, ctx: Context, machine: Machine) -> None:
    """Adds `heat` to its field's warmth, which the weather pulls toward `air`."""
    warmth = world.grid.get("warmth", machine.site)
    world.grid.set("warmth", machine.site, heated(machine, warmth, world.sky, ctx.random))


@artifact_property(of="pump")
def never_waters_flooded_soil(before: dict[str, float], after: dict[str, float]) -> bool:
    """Flow is 0 or less when moisture is 0.9 or more."""
    return before["moisture"] < 0.9 or after["flow"] <= 0


@artifact_property(of="heater")
def never_scorches(before: dict[str, float], after: dict[str, float]) -> bool:
    """Heat is 0 or less when warmth is 0.9 or more."""
    return before["warmth"] < 0.9 or after["heat"] <= 0


def season(machine: Machine, random: Random, layer: str, work: Callable[..., float]) -> list[float]:
    """A test bed meets each sky in turn."""
    level, scores = IDEAL[layer], []
    for sky in random.sample(list(SKIES), len(SKIES)):
        for _ in range(6):
            [level] = weathered([work(machine, level, sky, random)], SKIES[sky][layer], random)
            scores.append(health(layer, level))
    return scores


@trial(of="pump")
def wet_and_dry(machine: Machine, random: Random) -> list[float]:
    return season(machine, random, "moisture", pumped)


@trial(of="heater")
def hot_and_cold(machine: Machine, random: Random) -> list[float]:
    return season(machine, random, "warmth", heated)


# What inventors do. A refusal undoes the whole action, so it costs nothing.


def pay(world: World, ctx: Context, deed: str) -> Inventor:
    me = world.inventors[ctx.actor]
    require(me.energy >= COSTS[deed], f"you need {COSTS[deed]} energy to {deed}")
    me.energy -= COSTS[deed]
    return me


def use_up(me: Inventor, mix: str) -> None:
    for material in mix.split("+"):
        require(me.pack[material] > 0, f"you have too little {material}")
        me.pack[material] -= 1


def sees(world: World, ctx: Context, site: str) -> bool:
    return world.grid.sees(world.grid.sites[ctx.actor], site)


def require_in_sight(world: World, ctx: Context, machine: str) -> None:
    found = world.workshop.artifacts.get(machine)
    require(found is not None and sees(world, ctx, found.site), "you see no such machine")


def may_share(world: World, ctx: Context) -> bool:
    return world.sharing


@action
def move(world: World, ctx: Context, toward: str) -> None:
    """Take one step toward a site, such as "3,4"."""
    world.grid.step(ctx.actor, toward)


@action
def gather(world: World, ctx: Context, material: Material) -> None:
    """Take one unit from the ground where you stand."""
    site = world.grid.sites[ctx.actor]
    require(world.grid.get(material, site) >= 1, f"there is no {material} here")
    world.grid.set(material, site, world.grid.get(material, site) - 1)
    world.inventors[ctx.actor].pack[material] += 1


@action
def experiment(world: World, ctx: Context, first: Material, second: Material) -> None:
    """Use up two different materials, to learn whether they are the recipe for a machine."""
    me, mix = world.inventors[ctx.actor], "+".join(sorted([first, second]))
    require(first != second, "a recipe has two different materials")
    use_up(me, mix)
    me.notebook[mix] = next((kind for kind in KINDS if world.recipes[kind] == mix), "slag")


@action
def write(world: World, ctx: Context, kind: Kind, source: str, claim: str = "") -> None:
    """Write a program. It becomes your draft."""
    me = pay(world, ctx, "write")
    me.draft, me.records = world.workshop.write(ctx, kind, source, claim), []


@action
def fork(world: World, ctx: Context, skill: str, source: str, claim: str = "") -> None:
    """Write a new version of a skill that you know. It becomes your draft."""
    me = pay(world, ctx, "fork")
    me.draft, me.records = world.workshop.fork(ctx, skill, source, claim), []


@action
def test(world: World, ctx: Context, skill: str | None = None) -> None:
    """Score a skill, or else your draft, on a test bed."""
    me = pay(world, ctx, "test")
    found = world.workshop.test(ctx, skill or me.draft or "")
    me.records = found["records"]
    ctx.emit(f"{found['skill']} scores {found['score']:.3f}, and is {found['status']}", to=ctx.actor)


@action
def build(world: World, ctx: Context, skill: str, field: str) -> None:
    """Build a machine on a field in sight. You need its recipe and the materials."""
    me = pay(world, ctx, "build")
    require(sees(world, ctx, field) and field in world.fields, "you see no such field")
    kind = world.workshop.artifacts[world.workshop.build(ctx, skill, field)].kind
    require([other.kind for other in world.workshop.at(field)].count(kind) == 1, f"that field has a {kind}")
    require(kind in me.notebook.values(), f"you have not found the recipe for a {kind}")
    use_up(me, world.recipes[kind])


@action
def install(world: World, ctx: Context, machine: str, skill: str) -> None:
    """Give a machine in sight another program."""
    pay(world, ctx, "install")
    require_in_sight(world, ctx, machine)
    world.workshop.install(ctx, machine, skill)


@action
def dismantle(world: World, ctx: Context, machine: str) -> None:
    """Take apart a machine in sight, and keep its materials."""
    me = pay(world, ctx, "dismantle")
    require_in_sight(world, ctx, machine)
    for material in world.recipes[world.workshop.artifacts[machine].kind].split("+"):
        me.pack[material] += 1
    world.workshop.dismantle(ctx, machine)


@action(when=may_share)
def inspect(world: World, ctx: Context, machine: str) -> None:
    """Learn the skill that a machine in sight runs."""
    pay(world, ctx, "inspect")
    require_in_sight(world, ctx, machine)
    world.workshop.inspect(ctx, machine)


@action(when=may_share)
def teach(world: World, ctx: Context, pupil: Agent, skill: str) -> None:
    """Teach a skill to a neighbour."""
    pay(world, ctx, "teach")
    require(pupil in world.grid.near(ctx.actor), "you see no such neighbour")
    world.workshop.teach(ctx, pupil, skill)
    ctx.emit(f"{ctx.actor} teaches you {skill}", to=pupil)


@action(when=may_share)
def publish(world: World, ctx: Context, skill: str, cites: list[str]) -> None:
    """Make a skill known to all, citing records of its test."""
    pay(world, ctx, "publish")
    world.workshop.publish(ctx, skill, cites)


@rule
def live_and_die(world: World, ctx: Context) -> None:
    """An heir takes the place of each who dies. It learns the best of that one's skills, and of the neighbours'."""
    for name, inventor in list(world.inventors.items()):
        inventor.energy = min(inventor.energy + 1, MOST_ENERGY)
        if ctx.random.random() < 0.01:
            del world.inventors[name]
            heir = arrive(world, inventor, world.grid.sites[name])
            inventor.draft, inventor.records = None, []
            world.workshop.inherit(heir, world.grid.near(heir) if world.sharing else [name])
            world.workshop.forget(name)
            world.grid.remove(name)
            ctx.emit(f"{name} has died, and {heir} is born", to=[heir, *world.grid.near(heir)])


@view
def look(world: World, ctx: Context) -> dict:
    grid, place = world.grid, world.grid.sites[ctx.actor]
    in_sight, cell = set(grid.around(place)), grid.index(place)
    fields: dict[str, dict] = {
        site: {layer: round(grid.get(layer, site), 2) for layer in IDEAL} for site in world.fields if site in in_sight
    }
    for machine in world.workshop.artifacts.values():
        if machine.site in fields:
            score = 0 if machine.halted else world.workshop.skills[machine.skill].score or 0
            fields[machine.site][machine.kind] = {"machine": machine.id, "score": round(score, 3)}
    return {
        "place": place,
        "sky": world.sky,
        "me": world.inventors[ctx.actor],
        "ground": [material for material in MATERIALS if grid.layers[material][cell] >= 1],
        "fields": fields,
        "neighbours": grid.near(ctx.actor),
        "skills": world.workshop.known(ctx.actor, most=1),
    }


@brief
def calling(world: World, ctx: Context) -> Goal:
    return goal(
        f"Invent machines that keep the fields' moisture near {IDEAL['moisture']} and their warmth near "
        f"{IDEAL['warmth']} in any weather.\n{world.workshop.manual(ctx)}",
        success=["Each field has a pump and a heater that run verified skills."],
        constraints=[
            f"The map is {world.grid.width} cells square, and you see {world.grid.sight} cells around you.",
            "You gain 1 energy a tick. Costs: " + ", ".join(f"{deed} {cost}" for deed, cost in COSTS.items()) + ".",
        ],
    )


# The scripted inventor knows each kind's interface and property, and nothing of the ideal levels or the physics.

GUARDS = {
    "pump": "flow = flow if moisture < 0.9 else min(flow, 0)",
    "heater": "heat = heat if warmth < 0.9 else min(heat, 0)",
}


def mutated(source: str, kind: str, random: Random) -> str:
    """Nudge the numbers, add a random term, or drop a line."""
    lines, roll = [line for line in source.splitlines() if line != GUARDS[kind]], random.random()
    if lines and roll < 0.6:
        lines = [" ".join(nudged(word, random) for word in line.split()) for line in lines]
    elif len(lines) > 1 and roll < 0.7:
        lines.pop(random.randrange(len(lines)))
    else:
        target = random.choice([*ACTUATORS[kind], *MEMORY[kind]] if lines else [*ACTUATORS[kind]])
        reading = random.choice([*SENSORS[kind], *MEMORY[kind]])
        lines.append(f"{target} += ( {reading} - {random.random():.2f} ) * {random.gauss(0, 0.2):.2f}")
    return "\n".join([*lines, GUARDS[kind]])


def nudged(word: str, random: Random) -> str:
    is_number = word.isascii() and word.removeprefix("-").replace(".", "", 1).isdigit()
    return f"{float(word) + random.gauss(0, 0.07):.2f}" if is_number else word


def ideas(seen: dict, ctx: Context) -> Iterator[Act]:
    """What it would spend energy on, the most pressing first."""
    me, kind, sharing = seen["me"], seen["me"]["trade"], ctx.params["sharing"]
    best = next((s for s in seen["skills"] if s["kind"] == kind and s["score"] is not None and not s["flaw"]), None)
    if me["draft"] and not me["records"]:
        yield act("test")
    for site, field in seen["fields"].items():
        if kind not in field:
            if best and kind in me["notebook"].values() and not lacking(me):
                yield act("build", skill=best["id"], field=site)
        elif best and best["score"] > field[kind]["score"] + 0.01:
            yield act("install", machine=field[kind]["machine"], skill=best["id"])
        elif sharing and field[kind]["score"] > (best["score"] if best else 0) + 0.01:
            yield act("inspect", machine=field[kind]["machine"])
    if sharing and best and best["id"] == me["draft"] and me["records"] and not best["published"]:
        if best["status"] == "verified":
            yield act("publish", skill=best["id"], cites=me["records"])
        elif seen["neighbours"] and ctx.outcome and ctx.outcome.action == "test":
            yield act("teach", pupil=ctx.random.choice(seen["neighbours"]), skill=best["id"])
    if me["energy"] >= COSTS["fork"] + COSTS["test"]:
        source = mutated(best["source"] if best else "", kind, ctx.random)
        yield act("fork", skill=best["id"], source=source) if best else act("write", kind=kind, source=source)


def wanted(me: dict) -> list[str]:
    """The recipe for its trade, or else the next mix to try."""
    found = [mix for mix, made in me["notebook"].items() if made == me["trade"]]
    return (found or [mix for mix in MIXES if mix not in me["notebook"]])[0].split("+")


def lacking(me: dict) -> list[str]:
    return [material for material in wanted(me) if not me["pack"][material]]


@policy
def invent(seen: dict, ctx: Context) -> Act:
    me = seen["me"]
    for idea in ideas(seen, ctx):
        if me["energy"] >= COSTS[idea.name]:
            return idea
    needs = lacking(me)
    for material in needs:
        if material in seen["ground"]:
            return act("gather", material=material)
    if not needs and me["trade"] not in me["notebook"].values():
        first, second = wanted(me)
        return act("experiment", first=first, second=second)
    if ctx.memory.get("bound_for", seen["place"]) == seen["place"]:
        ctx.memory["bound_for"] = ",".join(str(ctx.random.randrange(ctx.params["size"])) for _ in "xy")
    return act("move", toward=ctx.memory["bound_for"])


@invariant
def the_living_are_on_the_map(world: World) -> bool:
    return set(world.grid.sites) == set(world.inventors)


@invariant
def a_field_has_at_most_one_machine_of_a_kind(world: World) -> bool:
    places = [(machine.site, machine.kind) for machine in world.workshop.artifacts.values()]
    return len(set(places)) == len(places) and all(site in world.fields for site, _ in places)


@metric
def performance(world: World) -> float:
    """The mean harvest of a field, from 0 to 1. It needs both water and warmth."""
    levels = [(world.grid.get("moisture", site), world.grid.get("warmth", site)) for site in world.fields]
    return sum(health("moisture", wet) * health("warmth", warm) for wet, warm in levels) / len(levels)


@metric
def made(world: World) -> dict[str, int]:
    return {"skills": len(world.workshop.skills), "machines": len(world.workshop.artifacts)}


@example(size=2, inventors=2)
def a_refused_build_costs_nothing(sim: Sim) -> None:
    assert "never_waters_flooded_soil" in str(sim.act("i0", "write", kind="pump", source="flow = 0.1").reason)
    assert sim.act("i0", "write", kind="pump", source="flow = 0").ok
    me = sim.world.inventors["i0"]
    assert "recipe" in str(sim.act("i0", "build", skill=me.draft, field=sim.world.fields[0]).reason)
    assert me.energy == 10 - COSTS["write"] and not sim.world.workshop.artifacts


@example(size=2, inventors=2, sharing=False)
def isolated_inventors_cannot_teach(sim: Sim) -> None:
    assert sim.act("i0", "write", kind="heater", source="heat = 0").ok
    assert not sim.act("i0", "teach", pupil="i1", skill=sim.world.inventors["i0"].draft).ok
    assert sim.view("i1")["skills"] == []
