@rule(every=8)
def escalation(world, ctx):
    """Long waiters gain a level of urgency at each review."""
    for pid in world.waiting:
        patient = world.patients[pid]
        if ctx.tick - patient.referred >= 16:
            patient.urgency += 1
