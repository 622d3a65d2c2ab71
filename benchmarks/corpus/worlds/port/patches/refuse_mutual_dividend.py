@rule(every=6)
def dividend(world, ctx):
    """The mutual shares out among the merchants what it holds above its founding capital."""
    surplus = world.ledger.balance("mutual") - 12000
    if surplus >= len(MERCHANTS):
        for name in MERCHANTS:
            world.ledger.transfer("mutual", name, surplus // len(MERCHANTS))
