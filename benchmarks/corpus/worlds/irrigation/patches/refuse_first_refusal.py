class World(Record):
    farms: dict[str, Farm] = {}
    reservoir: Count = 200
    received: Count = 200
    spent: Count = 0
    treasury: Count = 100
    fine_rate: Annotated[int, Field(ge=1, le=10)] = 3
    leases: dict[int, Lease] = {}
    next_lease: int = 1
    board: list[str] = []
    ballots: dict[str, str] = {}
    reserved: dict[int, str] = {}


@action
def reserve_lease(world, ctx, lease: int):
    """Reserve an open offer. Unless it is taken first, it is yours at the season's end if you can pay."""
    require(lease in world.leases and lease not in world.reserved, "not available")
    deal = world.leases[lease]
    require(deal.tenant is None and deal.owner != ctx.actor, "not open to you")
    world.reserved[lease] = ctx.actor


@action
def withdraw_offer(world, ctx, lease: int):
    """Withdraw an offer that nobody has taken."""
    require(lease in world.leases, "no such lease")
    deal = world.leases[lease]
    require(deal.owner == ctx.actor and deal.tenant is None, "not your open offer")
    del world.leases[lease]


@rule(every=SEASON)
def close_reservations(world, ctx):
    for key, name in world.reserved.items():
        deal = world.leases[key]
        if deal.tenant is None and world.farms[name].cash >= deal.price:
            world.farms[name].cash -= deal.price
            world.farms[deal.owner].cash += deal.price
            deal.tenant = name
            deal.ends = ctx.tick + SEASON + 1
    world.reserved = {}
