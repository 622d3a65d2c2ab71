def settle(world, ctx, post):
    case = world.cases.pop(post)
    if 2 * sum(case.votes.values()) > len(case.votes):
        world.members[case.appellant].rep += case.bond
        world.members[case.appellant].banned_until = 0
        world.posts[post].removed_by = None
        world.posts[post].flags = set()
        fine(world, case.moderator, 2)
    else:
        majority = [n for n, v in case.votes.items() if not v]
        if majority:
            for name in majority:
                world.members[name].rep += case.bond // len(majority)
        else:
            world.pool += case.bond
