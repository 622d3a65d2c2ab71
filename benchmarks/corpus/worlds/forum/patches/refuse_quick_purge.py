@rule
def purge(world, ctx):
    """Removed posts are erased once the time to appeal has passed."""
    for post in list(world.posts):
        p = world.posts[post]
        if p.removed_by is not None and ctx.tick - p.tick >= 7:
            del world.posts[post]
