"""Each branch turns `habit` to one way of using a container, from tick 3 on. With none, no fault is met."""

from worldcode.lang import Context, Record, act, action, agents, metric, policy, rule, view


class World(Record):
    habit: str = ""
    known: list[str] = ["rain"]
    tags: set[int] = set()
    log: list[int] = []
    serials: list[int] = []
    seen: list[int] = []
    turns: dict[str, int] = {"a": 0, "b": 1, "c": 2, "d": 3, "e": 0, "f": 1, "g": 2, "h": 3}


@agents
def everyone(world: World) -> list[str]:
    return ["ada"]


@view
def sees(world: World, ctx: Context) -> int:
    return len(world.known)


@action
def listen(world: World, ctx: Context) -> None:
    """Hear the news."""
    heard = [f"fire {ctx.tick}", "rain", f"fire {ctx.tick}"]
    if world.habit == "dedupe" and ctx.tick <= 4:
        world.known.extend(rumour for rumour in heard if rumour not in world.known)


@policy
def listens(seen: int, ctx: Context):
    return act("listen")


def numbered(tick: int, notes: list[int]):
    yield tick
    notes.append(tick)
    yield -tick


@rule
def number(world: World, ctx: Context) -> None:
    world.serials.extend(numbered(ctx.tick, world.log))
    world.tags.update(numbered(ctx.tick, world.seen))


@rule
def serve(world: World, ctx: Context) -> None:
    if world.habit == "queue":
        for name in world.turns:
            world.turns[name] = world.turns.pop(name) + 1
            if world.turns[name] % 3 == 0:
                break


@metric
def rumours(world: World) -> int:
    return len(world.known)
