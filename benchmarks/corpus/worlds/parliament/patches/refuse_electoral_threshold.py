@rule(every=TERM)
def election(world, ctx):
    won = dict.fromkeys(world.members, 1)
    total = sum(m.support for m in world.members.values())
    qualified = [n for n, m in world.members.items() if 100 * m.support >= 15 * total]
    for _ in range(SEATS - len(won)):
        won[max(qualified, key=lambda n: (world.members[n].support + 1) / won[n])] += 1
    for name, member in world.members.items():
        member.seats = won[name]
        member.support = 5
    form_government(world)
