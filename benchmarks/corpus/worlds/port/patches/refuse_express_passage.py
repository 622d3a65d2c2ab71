@action
def express(world, ctx, cargo: int):
    """Hire a tug for 200 cents to bring your ship to the anchorage at once."""
    c = own(world, ctx, cargo, "sea")
    world.ledger.transfer(ctx.actor, "port", 200)
    c.due = ctx.tick
    c.status = "anchored"
