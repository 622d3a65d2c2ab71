@action
def withdraw(world, ctx, bill: int):
    """Withdraw your own bill. A tenth of the sum goes on costs if it has reached the floor."""
    require(bill in world.bills and world.bills[bill].sponsor == ctx.actor, "not your bill")
    paper = world.bills.pop(bill)
    costs = paper.amount // 10 if paper.stage == "floor" else 0
    world.spent += costs
    world.treasury += paper.amount - costs
