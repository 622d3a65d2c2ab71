def strike(world, p):
    """Retract a published paper. The citation that it gave no longer counts, and its author forfeits their grant."""
    p.status = "retracted"
    if p.cites is not None:
        world.people[world.papers[p.cites].author].citations -= 1
    if p.author in world.grants:
        world.council += world.grants.pop(p.author).left


@rule
def sweep_doubted_grants(world, ctx):
    """A grant holder with a paper under two doubts has that paper retracted when the term nears its end."""
    for name in list(world.grants):
        for p in world.papers.values():
            if p.author == name and p.status == "published" and len(p.doubts) >= 2:  # noqa: SIM102
                if world.grants[name].ends - ctx.tick <= 2:
                    strike(world, p)
