@action
def withdraw(world, ctx, paper: int):
    """Take back your paper under review. You keep the result, and get half of what is left of the fee."""
    p = find(world, paper, "review")
    require(p.author == ctx.actor, "It is not your paper.")
    me = world.people[ctx.actor]
    refund = p.escrow // 2
    p.escrow -= refund
    me.funds += refund
    me.results += 1
    close(world, p, "rejected")
