@rule
def forfeiture(world, ctx):
    """Goods left in bond ten ticks after arrival are forfeit to the officer's store."""
    for number, c in list(world.cargoes.items()):
        if c.status == "bonded" and ctx.tick - c.due >= 10:
            world.stock.transfer("bond", OFFICER, c.good, c.units)
            del world.cargoes[number]
            world.next_id = len(world.cargoes) + 1
            ctx.emit(f"the cargo of {c.vessel} is forfeit")
