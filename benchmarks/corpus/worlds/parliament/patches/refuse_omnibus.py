@action
def consolidate(world, ctx, first: int, second: int):
    """As a member of the committee, merge two bills for one ministry and split the sum over two sittings."""
    require(ctx.actor in world.committee, "you are not on the committee")
    require(first != second and first in world.bills and second in world.bills, "name two bills")
    a, b = world.bills[first], world.bills[second]
    require(a.ministry == b.ministry and a.stage == b.stage == "floor", "both must be on the floor, for one ministry")
    a.amount = b.amount = (a.amount + b.amount) // 2
    b.due = max(b.due, a.due + 1)
