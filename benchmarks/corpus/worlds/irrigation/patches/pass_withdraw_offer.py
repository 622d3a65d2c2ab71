@action
def withdraw_offer(world, ctx, lease: int):
    """Withdraw an offer that nobody has taken."""
    require(lease in world.leases, "no such lease")
    deal = world.leases[lease]
    require(deal.owner == ctx.actor and deal.tenant is None, "not your open offer")
    del world.leases[lease]
