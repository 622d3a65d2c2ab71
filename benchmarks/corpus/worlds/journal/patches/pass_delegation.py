@action
def delegate(world, ctx, paper: int, to: Agent):
    """Hand a report that you owe to someone else who is free to write it."""
    p = find(world, paper, "review")
    require(ctx.actor in p.referees and ctx.actor not in p.reports, "You owe no report on it.")
    them = world.people[to]
    require(to not in p.referees, "They are already on the panel.")
    require(them.lab != world.people[p.author].lab, "They have a conflict of interest.")
    require(them.load < MAX_LOAD, "They owe too many reports.")
    p.referees[p.referees.index(ctx.actor)] = to
    world.people[ctx.actor].load -= 1
    them.load += 1
