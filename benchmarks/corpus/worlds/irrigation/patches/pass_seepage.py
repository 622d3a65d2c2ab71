@rule(every=2)
def seepage(world, ctx):
    """The unlined canal loses a little of the reserve."""
    lost = min(3, unallotted(world))
    world.reservoir -= lost
    world.spent += lost
