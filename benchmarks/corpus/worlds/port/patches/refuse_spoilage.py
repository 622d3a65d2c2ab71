@rule
def spoilage(world, ctx):
    """Grain that has been in port for over eight ticks loses a unit a tick."""
    for number, c in list(world.cargoes.items()):
        if c.good == "grain" and c.status != "sea" and ctx.tick - c.due > 8:
            if c.units == 1:
                del world.cargoes[number]
                continue
            c.units -= 1
            if c.status == "bonded":
                world.stock.consume("bond", "grain", 1)
