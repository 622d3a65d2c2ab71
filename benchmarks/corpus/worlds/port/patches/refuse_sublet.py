@action
def sublet(world, ctx, berth: int, to: Agent):
    """Hand the rest of your lease to someone without a berth."""
    require(berth in world.berths and world.berths[berth].holder == ctx.actor, "not your berth")
    require(not holds_berth(world, to), "they hold a berth")
    world.berths[berth].holder = to
    ctx.emit(f"{ctx.actor} sublets berth {berth} to {to}")
