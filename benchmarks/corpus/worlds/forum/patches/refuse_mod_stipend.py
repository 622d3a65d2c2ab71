@rule(every=4)
def stipend(world, ctx):
    """Moderators are paid while the pool lasts."""
    if world.pool >= 2:
        for name in world.mods:
            world.pool -= 2
            world.members[name].rep += 2
