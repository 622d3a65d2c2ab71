@rule(every=TERM)
def majority_bonus(world, ctx):
    """A party that governs alone gains a seat for its premier from each opposition bloc, which keeps at least three."""
    if len(world.coalition) == 1:
        opposition = [m for m in world.members.values() if m.party not in world.coalition]
        for member in opposition:
            member.seats = max(3, member.seats - 1)
        world.members[world.premier].seats += len(opposition)
