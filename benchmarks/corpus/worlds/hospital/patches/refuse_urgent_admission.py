@action
def admit(world, ctx, patient: int):
    """Give a waiting patient a staffed bed."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(patient in world.waiting, "not waiting")
    ward = world.wards[world.patients[patient].need]
    urgent = world.patients[patient].urgency == 3
    require(has_room(ward) or (urgent and len(ward.inpatients) < ward.beds), "no bed")
    world.waiting.remove(patient)
    ward.inpatients.append(patient)
