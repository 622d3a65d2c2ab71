@action
def censure(world, ctx, ministry: Portfolio):
    """As a member of the committee, censure a minister who has emptied the budget."""
    require(ctx.actor in world.committee, "you are not on the committee")
    office = world.ministries[ministry]
    require(office.budget == 0, "the ministry is solvent")
    member = world.members[office.minister]
    member.support = max(0, member.support - 3)
