RETRACTION_FINE = 15


def strike(world, p):
    """Retract a published paper. The citation that it gave no longer counts, and its author is fined."""
    p.status = "retracted"
    if p.cites is not None:
        world.people[world.papers[p.cites].author].citations -= 1
    author = world.people[p.author]
    fine = min(author.funds, RETRACTION_FINE)
    author.funds -= fine
    world.council += fine
