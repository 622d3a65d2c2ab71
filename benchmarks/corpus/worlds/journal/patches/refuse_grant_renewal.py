@action
def renew_grant(world, ctx, amount: Annotated[int, Field(ge=5, le=20)]):
    """In the last two ticks of your grant, renew it for another term."""
    grant = world.grants.get(ctx.actor)
    require(grant is not None and grant.ends - ctx.tick <= 1, "You have no grant that is about to end.")
    require(world.council >= amount, "The council cannot afford it.")
    world.council -= amount
    world.grants[ctx.actor] = Grant(left=amount, ends=ctx.tick + GRANT_TERM)
