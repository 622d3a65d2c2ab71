@rule
def demurrage(world, ctx):
    """A ship that lies at anchor more than three ticks pays 20 cents a unit each tick."""
    for c in world.cargoes.values():
        if c.status == "anchored" and ctx.tick - c.due > 3 and world.ledger.balance(c.owner) > 0:
            world.ledger.transfer(c.owner, "port", 20 * c.units)
