@action
def transfer(world, ctx, patient: int, ward: WardName):
    """Move an inpatient to another ward."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(patient in world.patients and patient not in world.waiting, "not an inpatient")
    case = world.patients[patient]
    require(has_room(world.wards[ward]), "no staffed bed")
    world.wards[case.need].inpatients.remove(patient)
    world.wards[ward].inpatients.append(patient)
    case.need = ward
