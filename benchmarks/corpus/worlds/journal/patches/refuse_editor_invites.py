@action
def invite(world, ctx, paper: int, referee: Agent):
    """As editor, seat a referee on a panel."""
    require(ctx.actor == world.editor, "Only the editor invites.")
    p = find(world, paper, "review")
    them = world.people[referee]
    require(them.lab != world.people[p.author].lab, "They have a conflict of interest.")
    require(referee not in p.referees and len(p.referees) < PANEL, "There is no seat for them.")
    require(them.load <= MAX_LOAD, "They owe too many reports.")
    p.referees.append(referee)
    them.load += 1
