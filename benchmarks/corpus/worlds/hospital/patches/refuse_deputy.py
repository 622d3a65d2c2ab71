@action
def appoint_deputy(world, ctx, nurse: Agent):
    """Promote a senior nurse to deputy director."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    require(has_role(world, nurse, "nurse"), "not a nurse")
    require(world.staff[nurse].pay >= 20, "not senior enough")
    require(sum(s.role == "director" for s in world.staff.values()) < 2, "there is a deputy")
    world.staff[nurse].role = "director"
