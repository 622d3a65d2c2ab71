def tally(world, bill, side):
    """Ministers' votes bind the colleagues of their party who stay away."""
    total = sum(world.members[n].seats for n, aye in bill.votes.items() if aye == side)
    for name in cabinet(world):
        if bill.votes.get(name) == side:
            party = world.members[name].party
            total += sum(m.seats for n, m in world.members.items() if m.party == party and n not in bill.votes)
    return total
