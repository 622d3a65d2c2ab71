@action
def restore(world, ctx, post: int):
    """Undo a removal that you made."""
    require(post in world.posts and world.posts[post].removed_by == ctx.actor, "not your removal")
    p = world.posts[post]
    require(active(world, p.author), "the author is banned")
    p.removed_by = None
    p.flags = set()
