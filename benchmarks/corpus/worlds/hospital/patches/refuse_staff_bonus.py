@rule(every=4)
def staff_bonus(world, ctx):
    """When the list is short, rostered nurses share a bonus."""
    names = [n for w in world.wards.values() for n in w.rota]
    if names and len(world.waiting) <= 3 and world.reserve >= 12:
        world.reserve -= 12
        for name in names:
            world.staff[name].pay += 12 // len(names)


@action
def return_to_practice(world, ctx, ward: WardName):
    """A doctor retrains as a nurse, if another doctor remains."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(sum(s.role == "doctor" for s in world.staff.values()) > 1, "you are the last doctor")
    world.staff[ctx.actor].role = "nurse"
    world.wards[ward].rota.append(ctx.actor)
