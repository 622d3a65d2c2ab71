class World(Record):
    members: dict[str, Member] = {}
    mods: list[str] = []
    posts: dict[int, Post] = {}
    cases: dict[int, Case] = {}
    pool: Annotated[int, Field(ge=0)] = 30
    next_post: int = 1
    pinned: int | None = None


@action
def pin(world, ctx, post: int):
    """As a moderator, pin a post; its author earns a point every third tick."""
    require(ctx.actor in world.mods, "moderators only")
    live_post(world, ctx, post)
    world.pinned = post


@rule(every=3)
def pin_reward(world, ctx):
    if world.pinned is not None:
        p = world.posts[world.pinned]
        if p.removed_by is None:
            reward(world, p.author, 1)
        else:
            world.pinned = None
