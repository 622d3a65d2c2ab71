class Farm(Record):
    cash: Count = 100
    shares: Count = 4
    quota: Count = 0
    applied: Count = 0
    overdrawn: Count = 0
    debt: Count = 0
    harvested: Count = 0
    last_fine: Count = 0


@action
def cite(world, ctx, who: Agent):
    """As a director, fine a farmer for overdrawing."""
    require(ctx.actor in world.board, "directors only")
    farm = world.farms[who]
    require(farm.overdrawn > 0, "nothing to cite")
    farm.last_fine = farm.overdrawn * world.fine_rate
    farm.debt += farm.last_fine
    farm.overdrawn = 0


@action
def quash(world, ctx, who: Agent):
    """As chair, quash another farmer's last fine. What was already paid is refunded."""
    require(ctx.actor == world.board[0] and who != ctx.actor, "the chair only, and for others")
    farm = world.farms[who]
    require(farm.last_fine > 0, "nothing to quash")
    waived = min(farm.debt, farm.last_fine)
    refund = farm.last_fine - waived
    farm.debt -= waived
    farm.cash += refund
    world.treasury -= refund
    farm.last_fine = 0


@rule(every=SEASON)
def directors_fees(world, ctx):
    for name in world.board:
        fee = min(20, world.treasury)
        world.treasury -= fee
        world.farms[name].cash += fee
