@action
def withdraw(world, ctx, post: int):
    """Drop your appeal and get half of the bond back."""
    require(post in world.cases and world.cases[post].appellant == ctx.actor, "not your appeal")
    case = world.cases.pop(post)
    refund = case.bond // 2
    world.members[ctx.actor].rep += refund
    world.pool += case.bond - refund
