@rule(every=5)
def float_tariff(world, ctx):
    """The tariff follows how far the bonded declarations fall short of the truth."""
    bonded = [c for c in world.cargoes.values() if c.status == "bonded"]
    if bonded:
        honesty = sum(c.declared for c in bonded) / sum(value(c) for c in bonded)
        world.tariff = min(0.5, 0.1 + 0.05 * (1 - honesty))
        ctx.emit(f"the tariff is {world.tariff:.1%}")
