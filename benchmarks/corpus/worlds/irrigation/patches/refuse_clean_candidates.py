@rule(every=SEASON)
def election(world, ctx):
    tally = dict.fromkeys(world.farms, 0)
    for voter, candidate in world.ballots.items():
        tally[candidate] += world.farms[voter].shares
    eligible = [n for n in tally if world.farms[n].debt == 0 and world.farms[n].shares >= 2]
    world.board = sorted(eligible, key=lambda n: (-tally[n], n not in world.board, n))[:SEATS]
    world.ballots = {}
