@rule(every=2)
def fast_track(world, ctx):
    """Urgent patients take any free staffed bed."""
    for pid in list(world.waiting):
        case = world.patients[pid]
        ward = world.wards[case.need]
        if case.urgency == 3 and has_room(ward):
            world.waiting.remove(pid)
            ward.inpatients.append(pid)
