@rule(every=7)
def discharge_lounge(world, ctx):
    """Recovered patients go home at the weekly round."""
    for ward in world.wards.values():
        well = [p for p in ward.inpatients if world.patients[p].stay == 0]
        for pid in well:
            ward.inpatients.remove(pid)
            del world.patients[pid]
        if well:
            world.departed += 1
