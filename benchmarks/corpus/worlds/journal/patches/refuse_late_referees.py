GRACE = 4


@rule
def unseat_late_referees(world, ctx):
    """Referees who have not reported in time give up their seats to others."""
    for p in world.papers.values():
        if ctx.tick == p.submitted + GRACE:
            for name in [r for r in p.referees if r not in p.reports]:
                p.referees.remove(name)
                world.people[name].load -= 1
                ctx.emit("You have lost your seat on a panel.", to=name)
