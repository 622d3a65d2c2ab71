@rule(every=7)
def activity_funding(world, ctx):
    """A tenth of the reserve is shared out by nurses on duty."""
    pot = world.reserve // 10
    total = sum(len(w.rota) for w in world.wards.values())
    for ward in world.wards.values():
        share = pot * len(ward.rota) // total
        ward.funds += share
        world.reserve -= share
