class Member(Record):
    rep: Annotated[int, Field(ge=0)] = 10
    banned_until: int = 0
    backs: str | None = None
    strikes: int = 0


def ban(world, ctx, name):
    m = world.members[name]
    m.strikes += 1
    m.banned_until = max(m.banned_until, ctx.tick + 3 * min(m.strikes, 3))
    if name in world.mods:
        world.mods.remove(name)
