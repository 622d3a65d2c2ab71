@action
def hand_over(world, ctx, who: Agent):
    """Give your moderator's seat to another member."""
    require(ctx.actor in world.mods, "moderators only")
    require(who not in world.mods and active(world, who), "not eligible")
    world.mods.remove(ctx.actor)
    world.mods.append(who)
