"""Villagers plan their days, walk and talk. One is giving a party, and the rest can only hear of it.

After a run, `worldcode why news` shows who told whom.
"""

from typing import Annotated

from worldcode.lang import (
    Agent,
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
from worldcode.parts import Calendar, Conversations, TileMap

SIGHT, EARSHOT, PACE = 8, 3, 20  # in tiles; the pace is for one tick
SMALL_TALK = ["It looks like rain.", "The apples are early this year.", "You are looking well."]

Hour = Annotated[int, Field(ge=8, le=21)]
Words = Annotated[str, Field(max_length=300)]


class Stop(Record):
    hour: Hour
    place: Words


class Villager(Record):
    name: str
    age: Annotated[int, Field(ge=0)]
    home: str
    work: str
    chatty: Annotated[float, Field(ge=0, le=1)]
    about: str
    plan: Secret[list[Stop]] = []  # what is left of today's
    planned_on: int = 0  # a day
    thought: Secret[str] = ""


class Party(Record):
    host: str = ""
    place: Secret[str] = ""
    day: Secret[int] = 2
    hour: Secret[int] = 18

    def visible_to(self, world: "World", agent: str, field: str) -> bool:
        return agent in world.news


class Telling(Record):
    by: str
    tick: int
    said_at: str
    heard_at: str


class World(Record):
    map: TileMap = TileMap()
    clock: Calendar = Calendar(minutes_per_tick=20, ticks_per_day=42, first_minute=8 * 60)
    talk: Conversations = Conversations(longest=4)
    villagers: dict[str, Villager] = {}
    party: Party = Party()
    news: dict[str, Telling] = {}  # how each first heard of the party
    guests: set[str] = set()


@setup
def settle(world: World, ctx: Context) -> None:
    world.map = ctx.data("map", TileMap)
    world.map.sight = SIGHT
    for villager in ctx.data("personas", Villager):
        require(villager.name not in world.villagers, f"two villagers are called {villager.name}")
        world.villagers[villager.name] = villager
        world.map.put(villager.name, villager.home)
    host = next(iter(world.villagers.values()))
    world.party = Party(host=host.name, place=host.work)
    site = world.map.sites[host.name]
    world.news[host.name] = Telling(by=host.name, tick=0, said_at=site, heard_at=site)


@agents
def everyone(world: World) -> list[str]:
    return list(world.villagers)


@action(free=1)
def plan_day(world: World, ctx: Context, stops: Annotated[list[Stop], Field(max_length=8)]) -> None:
    """Plan the rest of today. At each stop's hour you set off for its place, and walk until you are there."""
    for stop in stops:
        require(world.map.tiles(stop.place), f"nobody can stand at {stop.place}")
    me = world.villagers[ctx.actor]
    me.plan = [Stop(hour=stop.hour, place=stop.place) for stop in sorted(stops, key=lambda stop: stop.hour)]
    me.planned_on = world.clock.day(ctx.tick)


@action
def carry_on(world: World, ctx: Context) -> None:
    """Keep to your plan for the day."""


@action
def say(world: World, ctx: Context, to: Agent, words: Words) -> None:
    """Speak to someone within earshot. Others who are that close overhear."""
    hearers = world.talk.say(ctx, to, words, world.map.near(ctx.actor, EARSHOT))
    knew = ctx.actor in world.news and world.news[ctx.actor].tick < ctx.tick
    if knew and "party" in words.lower():
        sites = world.map.sites
        for name in hearers:
            if name not in world.news:
                world.news[name] = Telling(by=ctx.actor, tick=ctx.tick, said_at=sites[ctx.actor], heard_at=sites[name])


@action(free=1)
def reflect(world: World, ctx: Context, thought: Words) -> None:
    """Put into words what you make of the day. Nobody hears it, and it stays before your eyes."""
    world.villagers[ctx.actor].thought = thought


@rule
def walk(world: World, ctx: Context) -> None:
    world.talk.lapse(ctx.tick)
    hour = world.clock.minute(ctx.tick) // 60
    for name, villager in world.villagers.items():
        if due := [stop for stop in villager.plan if stop.hour <= hour]:
            del villager.plan[: len(due)]
            world.talk.leave(name)
            if not world.map.head_for(name, due[-1].place):
                ctx.emit(f"There is no way to {due[-1].place}.", to=name, importance=6)
        if name not in world.talk.talking:
            world.map.walk(name, PACE)


@rule
def celebrate(world: World, ctx: Context) -> None:
    party = world.party
    if world.clock.day(ctx.tick) == party.day and world.clock.minute(ctx.tick) // 60 - party.hour in (0, 1):
        room = set(world.map.tiles(party.place))
        world.guests.update(name for name in world.news if world.map.sites[name] in room)


@view
def look(world: World, ctx: Context) -> dict:
    name, now = ctx.actor, ctx.tick + 1
    return {
        "me": world.villagers[name],
        "day": world.clock.day(now),
        "time": world.clock.time(now),
        "place": world.map.area(world.map.sites[name]) or "outdoors",
        "in_sight": world.map.near(name),
        "in_earshot": world.map.near(name, EARSHOT),
        "objects": sorted(set(world.map.objects_near(name).values())),
        "talk": world.talk.transcript(name),
        **({"party": world.party} if name in world.news else {}),
    }


@brief
def who_i_am(world: World, ctx: Context) -> str:
    me = world.villagers[ctx.actor]
    wish = " You are giving a party: tell people, so that they come." if me.name == world.party.host else ""
    return (
        f"{me.name}, {me.age}, {me.about}. Live as this villager would.{wish} Plan each day in the morning, then carry "
        f"on, and talk with those you meet. The places are: {', '.join(world.map.places())}."
    )


def scripted_plan(seen: dict, ctx: Context) -> list[dict]:
    """Work, then lunch, then an evening at the party, or else with the best company of yesterday."""
    me, party = seen["me"], seen.get("party")
    stops = {8: me["work"], 12: ctx.random.choice([me["home"], me["work"]]), 14: me["work"]}
    stops |= {17: ctx.memory.get("haunt", me["home"]), 20: me["home"]}
    if party and party["day"] == seen["day"]:
        stops[party["hour"] - 1] = party["place"]
    return [{"hour": hour, "place": place} for hour, place in stops.items()]


def scripted_talk(seen: dict, ctx: Context):
    """Answer whoever spoke, or now and then begin. Tell each listener the news once."""
    met, told = ctx.memory.setdefault("met", []), ctx.memory.setdefault("told", set())
    asking = [event["data"]["speaker"] for event in ctx.events if "speaker" in event["data"] and seen["talk"]]
    listeners = [name for name in asking or seen["in_earshot"] if name in seen["in_earshot"]]
    if not listeners or ctx.random.random() > seen["me"]["chatty"] * (1 if asking else 0.15):
        return act("carry_on")
    to, party = ctx.random.choice(listeners), seen.get("party")
    met.append((to, seen["place"]))
    if party and party["day"] >= seen["day"] and to not in told:
        told.add(to)
        when = f"day {party['day']} at {party['hour']}:00"
        return act("say", to=to, words=f"{party['host']} is giving a party at the {party['place']}, on {when}!")
    return act("say", to=to, words=ctx.random.choice(SMALL_TALK))


@policy
def scripted_villager(seen: dict, ctx: Context):
    acts = []
    if seen["me"]["planned_on"] < seen["day"] or ctx.memory.get("invited") != ("party" in seen):
        ctx.memory["invited"] = "party" in seen
        acts.append(act("plan_day", stops=scripted_plan(seen, ctx)))
    if seen["time"] == "21:40" and (met := ctx.memory.pop("met", [])):
        friend, place = max(met, key=met.count)
        ctx.memory["haunt"] = seen["me"]["home"] if place == "outdoors" else place
        acts.append(act("reflect", thought=f"I talked most with {friend} ({place}). I shall look there tomorrow."))
    return [*acts, scripted_talk(seen, ctx)]


@invariant
def news_travels_only_by_ear(world: World) -> bool:
    """Each who knows was within earshot of one who knew before, so every chain leads back to the host."""
    return all(
        told.by in world.news
        and world.news[told.by].tick < told.tick
        and world.map.sees(told.said_at, told.heard_at, EARSHOT)
        for name, told in world.news.items()
        if name != world.party.host
    )


@invariant
def nobody_is_in_a_wall(world: World) -> bool:
    return not any(world.map.is_wall(site) for site in world.map.sites.values())


@metric
def heard_of_party(world: World) -> int:
    return len(world.news)


@metric
def guests(world: World) -> int:
    return len(world.guests)


@metric
def conversations(world: World) -> int:
    return world.talk.begun


@example
def only_those_in_earshot_hear_the_news(sim: Sim) -> None:
    host = sim.world.party.host
    near = sim.world.map.near(host, EARSHOT)
    far = next(name for name in sim.world.villagers if name not in [host, *near])
    sim.tick()
    assert sim.act(host, "say", to=far, words="Come to my party!").reason == f"{far} is not within earshot"
    assert sim.act(host, "say", to=near[0], words="Come to my party!").ok
    assert list(sim.world.news) == [host, *near]
    assert "party" in sim.view(near[0]) and "party" not in sim.view(far) and not sim.events(far)


@example
def a_plan_is_walked_without_more_thought(sim: Sim) -> None:
    host = sim.world.villagers[sim.world.party.host]
    assert not sim.act(host.name, "plan_day", stops=[{"hour": 9, "place": "the Moon"}]).ok
    assert sim.act(host.name, "plan_day", stops=[{"hour": 9, "place": host.work}]).ok
    sim.tick(3)
    assert sim.view(host.name)["place"].startswith(host.home)
    sim.tick(15)
    assert sim.view(host.name)["place"].startswith(host.work)
