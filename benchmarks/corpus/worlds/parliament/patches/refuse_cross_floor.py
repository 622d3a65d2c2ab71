@action
def cross_floor(world, ctx, party: Party):
    """Take your bloc to another party. A minister who leaves the coalition loses office."""
    me = world.members[ctx.actor]
    require(party != me.party, "that is your party")
    me.party = party
    dismiss_outsiders(world)
