@action
def jettison(world, ctx, cargo: int, units: Annotated[int, Field(ge=1, le=49)]):
    """Throw part of a cargo overboard. The mutual pays half its cost, up to the cover."""
    c = own(world, ctx, cargo, "sea")
    require(units < c.units, "something must stay aboard")
    claim = min(c.cover, units * COST[c.good] // 2)
    world.ledger.transfer("mutual", ctx.actor, claim)
    c.cover -= claim
    c.units -= units
    c.due = ctx.tick + 1
