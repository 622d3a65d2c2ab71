@rule(every=7)
def clawback(world, ctx):
    """Wards return half of any surplus to the reserve."""
    for ward in world.wards.values():
        if ward.funds > 40:
            levy = (ward.funds - 40) // 2
            ward.funds -= levy
            world.reserve += levy
