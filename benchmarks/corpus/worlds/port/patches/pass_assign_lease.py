@action
def assign(world, ctx, berth: int, to: Agent):
    """Hand the rest of your lease to someone without a berth. Any bid of theirs is returned."""
    require(berth in world.berths and world.berths[berth].holder == ctx.actor, "not your berth")
    require(not holds_berth(world, to), "they hold a berth")
    if to in world.bids:
        world.ledger.transfer("escrow", to, world.bids.pop(to).cents)
    world.berths[berth].holder = to
