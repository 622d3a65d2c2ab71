@rule(every=5)
def decay(world, ctx):
    """A tenth of each reputation returns to the pool, and the poorest member gets a point."""
    for name in world.members:
        fine(world, name, world.members[name].rep // 10)
    reward(world, min(world.members, key=lambda n: world.members[n].rep), 1)
