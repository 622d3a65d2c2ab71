@action
def cite(world, ctx, who: Agent):
    """As a director, fine a farmer for overdrawing."""
    require(ctx.actor in world.board, "directors only")
    farm = world.farms[who]
    require(farm.overdrawn > 0, "nothing to cite")
    per_share = farm.overdrawn // working_shares(world, who)
    rate = world.fine_rate * (2 if per_share >= 3 else 1)
    farm.debt += farm.overdrawn * rate
    farm.overdrawn = 0
