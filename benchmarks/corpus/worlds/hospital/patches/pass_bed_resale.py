@action
def sell_bed(world, ctx, ward: WardName):
    """Sell an empty bed for a small credit."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    unit = world.wards[ward]
    require(unit.beds > max(1, len(unit.inpatients)), "no bed to spare")
    unit.beds -= 1
    unit.funds += 10
    world.granted += 10
