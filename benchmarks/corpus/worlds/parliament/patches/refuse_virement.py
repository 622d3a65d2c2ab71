@action
def virement(world, ctx, source: Portfolio, target: Portfolio, amount: Annotated[int, Field(ge=1, le=40)]):
    """As premier, move money between ministries."""
    require(ctx.actor == world.premier, "only the premier")
    giver, taker = world.ministries[source], world.ministries[target]
    require(amount <= giver.budget, "over budget")
    giver.budget, taker.budget = giver.budget - amount, taker.budget + amount
