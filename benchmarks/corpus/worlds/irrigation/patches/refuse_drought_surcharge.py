@rule(every=SEASON)
def adjust_fine(world, ctx):
    """The fine rises when uncited overdrafts are heavy, and eases when there are none."""
    total = sum(f.overdrawn for f in world.farms.values())
    if total >= 20 and world.fine_rate < 10:
        world.fine_rate += 2
    elif total == 0 and world.fine_rate > 1:
        world.fine_rate -= 1
