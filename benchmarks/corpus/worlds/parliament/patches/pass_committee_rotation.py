@rule(every=3)
def committee_rotation(world, ctx):
    """The longest-serving member of the committee gives way to a backbencher."""
    officers = cabinet(world)
    spare = [n for n in world.members if n not in officers and n not in world.committee]
    world.committee = [*world.committee[1:], ctx.random.choice(spare)]
