def settle(world, ctx, post):
    case = world.cases.pop(post)
    weight = {n: world.members[n].rep for n in case.votes}
    support = sum(weight[n] for n, v in case.votes.items() if v)
    if case.votes and support / sum(weight.values()) > 0.5:
        world.members[case.appellant].rep += case.bond
        world.members[case.appellant].banned_until = 0
        world.posts[post].removed_by = None
        world.posts[post].flags = set()
        fine(world, case.moderator, 2)
    else:
        world.pool += case.bond
