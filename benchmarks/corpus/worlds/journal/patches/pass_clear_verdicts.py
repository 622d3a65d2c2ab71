@rule
def settle_unanimous_panels(world, ctx):
    """A unanimous panel needs no editor."""
    for i, p in world.papers.items():
        if p.status == "review" and len(p.reports) == PANEL and len(set(p.reports.values())) == 1:
            close(world, p, "published" if all(p.reports.values()) else "rejected")
            ctx.emit(f"Paper {i} is {p.status}.", to=p.author)
