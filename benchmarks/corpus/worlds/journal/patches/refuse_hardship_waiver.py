@action
def submit(world, ctx, cites: int | None = None):
    """Write up a result and pay the fee, halved in hardship. You may cite one published paper."""
    me = world.people[ctx.actor]
    fee = FEE if me.funds >= 2 * FEE else FEE // 2
    require(me.results >= 1 and me.funds >= fee, "You need a result and the fee.")
    if cites is not None:
        find(world, cites, "published")
    me.results -= 1
    me.funds -= fee
    world.papers[world.next_paper] = Paper(author=ctx.actor, submitted=ctx.tick, escrow=fee, cites=cites)
    world.next_paper += 1
