@action
def reinstate(world, ctx, paper: int):
    """As editor, restore a retracted paper that its author still stands by."""
    require(ctx.actor == world.editor, "Only the editor reinstates.")
    p = find(world, paper, "retracted")
    require(p.author not in p.doubts, "The author has disowned it.")
    p.doubts = set()
    p.status = "published"
    ctx.emit(f"Paper {paper} is reinstated.")
