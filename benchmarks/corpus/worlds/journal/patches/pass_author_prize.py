@rule(every=5)
def author_prize(world, ctx):
    """Half of the journal's surplus is shared among authors with a standing paper."""
    names = sorted({p.author for p in world.papers.values() if p.status == "published"})
    if not names:
        return
    share = world.journal // 2 // len(names)
    for name in names:
        world.people[name].funds += share
    world.journal -= share * len(names)
