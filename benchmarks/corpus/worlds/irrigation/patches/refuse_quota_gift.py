@action
def give_quota(world, ctx, to: Agent, amount: Annotated[int, Field(ge=1, le=30)]):
    """Give quota to a farmer. Nobody may be brought above 60."""
    mine = world.farms[ctx.actor].quota
    theirs = world.farms[to].quota
    require(amount <= mine, "not enough quota")
    require(theirs + amount <= 60, "over the ceiling")
    world.farms[ctx.actor].quota = mine - amount
    world.farms[to].quota = theirs + amount
