class Member(Record):
    rep: Annotated[int, Field(ge=0)] = 10
    banned_until: int = 0
    backs: str | None = None
    deputy: str | None = None


@action
def name_deputy(world, ctx, who: Agent):
    """Name the member who takes your seat if you are banned."""
    require(ctx.actor in world.mods, "moderators only")
    require(who not in world.mods and active(world, who), "not eligible")
    world.members[ctx.actor].deputy = who


def ban(world, ctx, name):
    world.members[name].banned_until = ctx.tick + BAN_TICKS
    if name in world.mods:
        world.mods.remove(name)
        deputy = world.members[name].deputy
        if deputy is not None and deputy not in world.mods:
            world.mods.append(deputy)
