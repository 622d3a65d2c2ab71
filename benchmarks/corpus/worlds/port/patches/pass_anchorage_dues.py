@rule
def anchorage_dues(world, ctx):
    """A ship that lies at anchor more than two ticks pays 5 cents a unit each tick."""
    for c in world.cargoes.values():
        if c.status == "anchored" and ctx.tick - c.due > 2:
            world.ledger.transfer(c.owner, "port", min(5 * c.units, world.ledger.balance(c.owner)))
