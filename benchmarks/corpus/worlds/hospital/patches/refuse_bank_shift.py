@action
def book_bank(world, ctx, nurse: Agent, ward: WardName):
    """Book a nurse who is on no rota; the ward pays a premium."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    unit = world.wards[ward]
    require(has_role(world, nurse, "nurse"), "not a nurse")
    require(all(nurse not in w.rota for w in world.wards.values()), "already rostered")
    require(unit.funds >= WAGE, "the ward cannot pay")
    unit.rota.append(nurse)
    unit.funds -= 2 * WAGE
    world.staff[nurse].pay += 2 * WAGE
