@rule(every=10)
def rotate_editor(world, ctx):
    """The chair passes to the most cited of those who have published and have never had a retraction."""
    authors = [p.author for p in world.papers.values() if p.status == "published"]
    if not authors:
        return
    barred = {p.author for p in world.papers.values() if p.status == "retracted"}
    world.editor = max((a for a in authors if a not in barred), key=lambda a: world.people[a].citations)
    ctx.emit(f"{world.editor} takes the chair.")
