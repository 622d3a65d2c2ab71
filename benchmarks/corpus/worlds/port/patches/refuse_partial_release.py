@action
def release(world, ctx, cargo: int, share: Annotated[float, Field(gt=0, lt=1)]):
    """Take a share of a bonded cargo out, paying that share of the duty."""
    c = own(world, ctx, cargo, "bonded")
    taken = round(c.units * share)
    kept = round(c.units * (1 - share))
    require(taken >= 1 and kept >= 1, "both parts need a whole unit")
    world.ledger.transfer(ctx.actor, "port", math.ceil(duty(world, c) * share))
    world.stock.transfer("bond", ctx.actor, c.good, taken)
    c.declared = math.ceil(c.declared * (1 - share))
    c.units = kept
