@action
def amend_bill(world, ctx, bill: int, amount: Annotated[int, Field(ge=1, le=40)]):
    """In committee, change the sum that a bill grants."""
    require(ctx.actor in world.committee, "you are not on the committee")
    require(bill in world.bills and world.bills[bill].stage == "committee", "no such bill in committee")
    extra = amount - world.bills[bill].amount
    require(extra <= world.treasury, "the treasury cannot cover it")
    if extra > 0:
        world.treasury -= extra
    world.bills[bill].amount = amount
