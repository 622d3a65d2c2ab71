@action
def dredge(world, ctx, berth: int):
    """The officer closes an empty berth for good. Two must remain."""
    require(ctx.actor == OFFICER, "only the officer")
    require(berth in world.berths and world.berths[berth].holder is None, "not an empty berth")
    require(len(world.berths) > 2, "two berths must remain")
    require(all(b.berths[0] != berth for b in world.bids.values()), "the berth is bid for")
    del world.berths[berth]
