@action
def return_water(world, ctx, amount: Annotated[int, Field(ge=1, le=30)]):
    """Pump tailwater back to the reservoir, which clears as much of your overdraft."""
    farm = world.farms[ctx.actor]
    require(amount <= farm.applied, "you have not that much on your fields")
    farm.applied -= amount
    farm.overdrawn = max(0, farm.overdrawn - amount)
    world.reservoir += amount


@rule
def autumn_storm(world, ctx):
    """A storm late in the season brings up to 40 units."""
    if ctx.tick % SEASON == 4:
        rain = min(40, CAPACITY - world.reservoir)
        world.reservoir += rain
        world.received += rain
