@action
def vire(world, ctx, source: WardName, target: WardName, amount: Annotated[int, Field(ge=1, le=50)]):
    """Move funds between ward budgets."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    giving, getting = world.wards[source].funds, world.wards[target].funds
    require(amount <= giving, "not enough funds")
    world.wards[source].funds = giving - amount
    world.wards[target].funds = getting + amount
