@rule(every=SEASON)
def dividend(world, ctx):
    """What the treasury holds above 60 is paid out by shares to farmers who owe nothing."""
    per_share = max(0, world.treasury - 60) // SHARES
    for farm in world.farms.values():
        if farm.debt == 0:
            farm.cash += per_share * farm.shares
            world.treasury -= per_share * farm.shares
