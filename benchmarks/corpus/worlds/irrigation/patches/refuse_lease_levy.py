@action
def take_lease(world, ctx, lease: int):
    """Pay for an offered lease."""
    require(lease in world.leases, "no such lease")
    deal = world.leases[lease]
    require(deal.tenant is None and deal.owner != ctx.actor, "not open to you")
    require(world.farms[ctx.actor].cash >= deal.price, "not enough cash")
    world.farms[ctx.actor].cash -= deal.price
    world.farms[deal.owner].cash += deal.price * 9 // 10
    world.treasury += deal.price // 10
    deal.tenant = ctx.actor
    deal.ends = ctx.tick + SEASON
