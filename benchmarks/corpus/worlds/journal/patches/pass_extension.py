class Grant(Record):
    left: Annotated[int, Field(ge=0)]
    ends: int
    extended: bool = False


@action
def extend_grant(world, ctx):
    """Extend your grant once by three ticks. A fifth of what is left goes back to the council."""
    grant = world.grants.get(ctx.actor)
    require(grant is not None and not grant.extended, "You have no grant to extend.")
    levy = grant.left // 5
    grant.left -= levy
    world.council += levy
    grant.ends += 3
    grant.extended = True
