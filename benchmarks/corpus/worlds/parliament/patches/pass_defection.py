@action
def defect(world, ctx, party: Party):
    """Take your bloc to another party, at a cost in support."""
    me = world.members[ctx.actor]
    require(ctx.actor != world.premier, "the premier cannot defect")
    require(party != me.party, "that is your party")
    me.party = party
    me.support = max(0, me.support - 3)
    dismiss_outsiders(world)
