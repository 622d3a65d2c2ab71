@action
def tip(world, ctx, post: int, amount: Annotated[int, Field(ge=1, le=5)]):
    """Tip a post's author; a fifth, at least one point, goes to the pool."""
    p = live_post(world, ctx, post)
    require(world.members[ctx.actor].rep >= amount, "too little reputation")
    world.members[ctx.actor].rep -= amount
    world.members[p.author].rep += amount - amount // 5
    world.pool += max(1, amount // 5)
