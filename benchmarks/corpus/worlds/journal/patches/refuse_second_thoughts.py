@action
def revise_report(world, ctx, paper: int, accept: bool):
    """Change your verdict while the paper's review term lasts."""
    require(paper in world.papers, "There is no such paper.")
    p = world.papers[paper]
    require(ctx.actor in p.reports, "You have filed no report on it.")
    require(ctx.tick < p.submitted + REVIEW_TERM, "The review term is over.")
    p.reports[ctx.actor] = accept
    ctx.emit(f"A report on paper {paper} was revised.", to=world.editor)
