@action
def retract(world, ctx, post: int):
    """Delete a standing post of yours and give up a point for each like."""
    require(post in world.posts and world.posts[post].author == ctx.actor, "not your post")
    require(world.posts[post].removed_by is None, "that post was removed")
    p = world.posts.pop(post)
    fine(world, ctx.actor, len(p.likes))
