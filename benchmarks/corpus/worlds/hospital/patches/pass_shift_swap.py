@action
def swap(world, ctx, other: Agent):
    """Trade wards with another nurse."""
    require(has_role(world, ctx.actor, "nurse"), "nurses only")
    where = {n: name for name, w in world.wards.items() for n in w.rota}
    require(ctx.actor in where and other in where, "both must be rostered")
    require(where[ctx.actor] != where[other], "same ward")
    for old, new in [(ctx.actor, other), (other, ctx.actor)]:
        world.wards[where[old]].rota.remove(old)
        world.wards[where[old]].rota.append(new)
