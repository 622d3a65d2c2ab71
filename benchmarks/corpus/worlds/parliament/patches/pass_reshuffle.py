@action
def reshuffle(world, ctx, first: Portfolio, second: Portfolio):
    """As premier, exchange the heads of two ministries."""
    require(ctx.actor == world.premier, "only the premier")
    a, b = world.ministries[first], world.ministries[second]
    a.minister, b.minister = b.minister, a.minister
