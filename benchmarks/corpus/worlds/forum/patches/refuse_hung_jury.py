@rule
def verdicts(world, ctx):
    """A tied jury gains one more juror and two more ticks."""
    for post in list(world.cases):
        case = world.cases[post]
        if ctx.tick < case.due:
            continue
        tied = len(case.votes) > 0 and 2 * sum(case.votes.values()) == len(case.votes)
        barred = case.jury + world.mods + [case.appellant]
        spare = [n for n in world.members if n not in barred and active(world, n)]
        if tied and spare:
            case.jury.append(spare[0])
            case.due = ctx.tick + 2
        else:
            settle(world, ctx, post)
