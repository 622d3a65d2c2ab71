@rule(every=6)
def rebate(world, ctx):
    """The mutual shares out among the merchants what it does not need."""
    surplus = world.ledger.balance("mutual") - max(12000, exposure(world))
    if surplus >= len(MERCHANTS):
        for name in MERCHANTS:
            world.ledger.transfer("mutual", name, surplus // len(MERCHANTS))
