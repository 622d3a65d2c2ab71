@action
def step_down(world, ctx, patient: int):
    """Move a surgical patient who is nearly well to rehab."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    surgical, rehab = world.wards["surgical"], world.wards["rehab"]
    require(patient in surgical.inpatients, "not on the surgical ward")
    require(world.patients[patient].stay <= 2, "too unwell")
    require(len(rehab.inpatients) < rehab.beds, "rehab is full")
    surgical.inpatients.remove(patient)
    rehab.inpatients.append(patient)
    world.patients[patient].need = "rehab"
