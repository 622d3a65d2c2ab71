@action
def outsource(world, ctx, patient: int):
    """Pay a private clinic to take a long waiter. The reserve covers what the ward cannot."""
    require(has_role(world, ctx.actor, "director"), "directors only")
    require(patient in world.waiting, "not waiting")
    case = world.patients[patient]
    require(ctx.tick - case.referred >= 5, "has not waited long enough")
    ward = world.wards[case.need]
    fee = 8 * case.urgency
    require(ward.funds + world.reserve >= fee, "no money")
    if ward.funds >= fee:
        ward.funds -= fee
    else:
        ward.funds = 0
        world.reserve -= fee - ward.funds
    world.spent += fee
    world.waiting.remove(patient)
    del world.patients[patient]
    world.departed += 1
