@rule(every=SEASON)
def conservation_prize(world, ctx):
    """Once the treasury holds more than 150, farmers with a clean record share a prize of 30."""
    if world.treasury > 150:
        clean = [f for f in world.farms.values() if f.overdrawn == 0 and f.debt == 0]
        if clean:
            for farm in clean:
                farm.cash += 30 // len(clean)
            world.treasury -= 30
