def settle(world, ctx, post):
    case = world.cases.pop(post)
    if 2 * sum(case.votes.values()) > len(case.votes):
        world.members[case.appellant].rep += case.bond
        world.members[case.appellant].banned_until = 0
        world.posts[post].removed_by = None
        world.posts[post].flags = set()
        fine(world, case.moderator, 2)
    else:
        world.pool += case.bond
    for name in case.jury:
        if name in case.votes:
            reward(world, name, 1)
        else:
            fine(world, name, 1)
