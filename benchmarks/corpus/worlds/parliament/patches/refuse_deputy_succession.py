@action
def resign(world, ctx, successor: Agent):
    """As premier, hand over to a colleague of your party, who gives up any portfolio."""
    require(ctx.actor == world.premier and successor != ctx.actor, "the premier must name another member")
    require(world.members[successor].party == world.members[ctx.actor].party, "not of your party")
    for office in world.ministries.values():
        if office.minister == successor:
            office.minister = None
    world.premier = successor
