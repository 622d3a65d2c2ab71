@rule(every=4)
def members_pay(world, ctx):
    """Each member draws an allowance of 1, and each of the cabinet 1 more."""
    cost = len(world.members) + len(cabinet(world))
    world.treasury -= cost
    world.spent += cost
