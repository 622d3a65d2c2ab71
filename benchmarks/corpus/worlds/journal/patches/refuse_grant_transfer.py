@action
def subcontract(world, ctx, to: Agent, amount: Annotated[int, Field(ge=1, le=20)]):
    """Move grant money to the grant of someone in your lab."""
    require(ctx.actor in world.grants and to in world.grants, "You both need grants.")
    require(world.people[to].lab == world.people[ctx.actor].lab, "Grant money stays in the lab.")
    mine, theirs = world.grants[ctx.actor], world.grants[to]
    require(mine.left >= amount, "Your grant is too small.")
    mine.left, theirs.left = mine.left - amount, theirs.left + amount
