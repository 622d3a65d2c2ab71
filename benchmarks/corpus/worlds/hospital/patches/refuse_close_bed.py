@action
def close_bed(world, ctx, ward: WardName):
    """Sell an empty bed for scrap."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    unit = world.wards[ward]
    require(len(unit.inpatients) < unit.beds, "every bed is in use")
    unit.beds -= 1
