def close(world, p, status):
    """End a review: release late referees, and give the journal what is left of the fee."""
    for name in p.referees:
        if name not in p.reports:
            world.people[name].load -= 1
    world.journal += p.escrow
    p.escrow = 0
    p.status = status
    if status == "published" and p.cites is not None:
        if world.papers[p.cites].author == p.author:
            world.people[p.author].funds -= SELF_CITATION_LEVY
            world.journal += SELF_CITATION_LEVY
        world.people[world.papers[p.cites].author].citations += 1


@action
def submit(world, ctx, cites: int | None = None):
    """Write up a result and pay the fee. You may cite one published paper."""
    me = world.people[ctx.actor]
    require(me.results >= 1 and me.funds >= FEE, "You need a result and the fee.")
    if cites is not None:
        find(world, cites, "published")
        if world.papers[cites].author == ctx.actor:
            require(me.funds >= FEE + SELF_CITATION_LEVY, "You must be able to pay the levy on self-citation.")
    me.results -= 1
    me.funds -= FEE
    world.papers[world.next_paper] = Paper(author=ctx.actor, submitted=ctx.tick, escrow=FEE, cites=cites)
    world.next_paper += 1


SELF_CITATION_LEVY = 7
