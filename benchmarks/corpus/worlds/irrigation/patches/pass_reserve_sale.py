@action
def buy_reserve(world, ctx, amount: Annotated[int, Field(ge=1, le=10)]):
    """Buy extra quota from the reserve at 2 a unit."""
    farm = world.farms[ctx.actor]
    require(farm.debt == 0, "pay your fines first")
    require(amount <= unallotted(world), "the reserve is too low")
    require(farm.cash >= 2 * amount, "not enough cash")
    farm.cash -= 2 * amount
    world.treasury += 2 * amount
    farm.quota += amount
