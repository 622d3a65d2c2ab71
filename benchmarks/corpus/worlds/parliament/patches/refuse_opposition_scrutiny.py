def fill_committee(world):
    officers = cabinet(world)
    sitting = [n for n in world.committee if n not in officers]
    spare = [
        n
        for n in world.members
        if n not in officers and n not in sitting and world.members[n].party != world.members[world.premier].party
    ]
    world.committee = (sitting + spare)[:PANEL]
