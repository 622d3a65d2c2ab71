@action
def resign(world, ctx, successor: Agent):
    """Give up your seat to a successor who owes no fines."""
    require(ctx.actor in world.board, "directors only")
    require(successor != ctx.actor, "name somebody else")
    require(world.farms[successor].debt == 0, "the successor owes fines")
    world.board[world.board.index(ctx.actor)] = successor
