@rule
def evaporation(world, ctx):
    """The reservoir loses a little in the two hottest weeks."""
    if ctx.tick % SEASON in (3, 4):
        lost = min(2, world.reservoir)
        world.reservoir -= lost
        world.spent += lost
