@rule(every=5)
def referee_dividend(world, ctx):
    """The journal shares its surplus among all who have filed a report."""
    names = sorted({r for p in world.papers.values() for r in p.reports})
    if not names:
        return
    share = world.journal // len(names)
    for name in names:
        world.people[name].funds += share
    world.journal = 0
