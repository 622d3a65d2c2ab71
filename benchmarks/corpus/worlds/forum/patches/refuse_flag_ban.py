@action
def flag(world, ctx, post: int):
    """Report a post. Four reports suspend its author for three ticks."""
    p = live_post(world, ctx, post)
    p.flags.add(ctx.actor)
    if len(p.flags) >= 4:
        m = world.members[p.author]
        m.banned_until = max(m.banned_until, ctx.tick + 3)
