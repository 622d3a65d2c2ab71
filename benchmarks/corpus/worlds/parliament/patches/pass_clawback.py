@rule(every=4)
def clawback(world, ctx):
    """A ministry with no minister returns half its budget."""
    for office in world.ministries.values():
        if office.minister is None:
            share = office.budget // 2
            office.budget -= share
            world.treasury += share
