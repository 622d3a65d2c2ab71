class Member(Record):
    rep: Annotated[int, Field(ge=0)] = 10
    banned_until: int = 0
    backs: str | None = None
    lost_seat: bool = False


def ban(world, ctx, name):
    world.members[name].banned_until = ctx.tick + BAN_TICKS
    if name in world.mods:
        world.mods.remove(name)
        world.members[name].lost_seat = True


@rule
def reinstate(world, ctx):
    """A moderator whose ban is over gets the seat back."""
    for name, m in world.members.items():
        if m.lost_seat and active(world, name):
            m.lost_seat = False
            if name not in world.mods:
                world.mods.append(name)
