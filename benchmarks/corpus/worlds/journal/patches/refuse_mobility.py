@action
def move_lab(world, ctx, lab: Literal["north", "south", "east", "west"]):
    """Take a post at another lab, if no panel past or present stands in the way."""
    me = world.people[ctx.actor]
    require(lab != me.lab, "You already work there.")
    for p in world.papers.values():
        if ctx.actor in p.referees:
            require(world.people[p.author].lab != lab, "You have refereed for that lab.")
    me.lab = lab
    ctx.emit(f"{ctx.actor} moves to the {lab} lab.")
