@action
def withdraw(world, ctx):
    """Withdraw your bid. The port keeps a tenth."""
    require(ctx.actor in world.bids, "you have no bid")
    cents = world.bids.pop(ctx.actor).cents
    world.ledger.transfer("escrow", "port", cents // 10)
    world.ledger.transfer("escrow", ctx.actor, cents * 9 // 10)
