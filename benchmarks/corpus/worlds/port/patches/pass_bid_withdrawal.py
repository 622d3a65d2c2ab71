@action
def withdraw(world, ctx):
    """Withdraw your bid. The port keeps a twentieth."""
    require(ctx.actor in world.bids, "you have no bid")
    cents = world.bids.pop(ctx.actor).cents
    fee = cents // 20
    world.ledger.transfer("escrow", "port", fee)
    world.ledger.transfer("escrow", ctx.actor, cents - fee)
