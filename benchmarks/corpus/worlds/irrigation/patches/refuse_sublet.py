@action
def assign_lease(world, ctx, lease: int, to: Agent):
    """Pass the rest of your tenancy to a farmer in good standing."""
    require(lease in world.leases, "no such lease")
    deal = world.leases[lease]
    require(deal.tenant == ctx.actor, "not your tenancy")
    require(to != ctx.actor and world.farms[to].debt == 0, "not an eligible tenant")
    deal.tenant = to
