@action
def recuse(world, ctx, post: int):
    """Leave a jury; the best reputed outsider takes your seat."""
    require(post in world.cases and ctx.actor in world.cases[post].jury, "you are not on that jury")
    case = world.cases[post]
    barred = [*case.jury, case.appellant, case.moderator]
    spare = [n for n in world.members if n not in barred and active(world, n)]
    case.jury.remove(ctx.actor)
    if spare:
        case.jury.append(max(spare, key=lambda n: world.members[n].rep))
