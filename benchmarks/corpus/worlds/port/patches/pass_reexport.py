@action
def reexport(world, ctx, cargoes: Annotated[list[int], Field(min_length=1, max_length=3)]):
    """Send bonded cargoes abroad again, free of duty, for nine tenths of their cost."""
    for number in cargoes:
        c = own(world, ctx, number, "bonded")
        world.stock.consume("bond", c.good, c.units)
        world.ledger.transfer("abroad", ctx.actor, value(c) * 9 // 10)
        del world.cargoes[number]
