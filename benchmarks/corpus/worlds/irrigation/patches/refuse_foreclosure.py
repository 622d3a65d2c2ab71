@rule(every=SEASON)
def foreclose(world, ctx):
    """A penniless farmer who owes 50 or more forfeits a share to the smallest other holder."""
    for name, farm in world.farms.items():
        if farm.cash == 0 and farm.debt >= 50 and farm.shares > 0:
            heir = min((n for n in world.farms if n != name), key=lambda n: world.farms[n].shares)
            farm.shares -= 1
            world.farms[heir].shares += 1
            farm.debt -= 50
