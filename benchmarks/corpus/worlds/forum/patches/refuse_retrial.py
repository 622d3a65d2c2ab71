@action
def appeal(world, ctx, post: int):
    """Put up a bond and take the removal of your post to a jury."""
    require(post in world.posts, "no such post")
    p = world.posts[post]
    require(p.author == ctx.actor and p.removed_by is not None, "nothing to appeal")
    require(not p.appealed or len(p.likes) >= 2, "only well liked posts may be appealed again")
    require(world.members[ctx.actor].rep >= BOND, "you cannot cover the bond")
    world.members[ctx.actor].rep -= BOND
    p.appealed = True
    jury = draw_jury(world, ctx, ctx.actor, p.removed_by)
    world.cases[post] = Case(appellant=ctx.actor, moderator=p.removed_by, bond=BOND, due=ctx.tick + 3, jury=jury)
