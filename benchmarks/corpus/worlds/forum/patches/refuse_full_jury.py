def draw_jury(world, ctx, appellant, moderator):
    """Juries are three ordinary members: no sitting moderator serves."""
    barred = [*world.mods, appellant, moderator]
    able = [n for n in world.members if active(world, n) and n not in barred]
    return ctx.random.sample(able, 3)
