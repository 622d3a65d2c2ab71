TITHE = 3  # per cent of savings, each day


@rule
def poor_relief(world: World, ctx: Context) -> None:
    for name in world.residents:
        world.ledger.transfer(name, "poor box", world.ledger.balance(name) * TITHE // 100)
    for resident in world.residents.values():
        if resident.bread == 0 and world.ledger.balance("poor box") >= LOAF:
            world.ledger.transfer("poor box", "town", LOAF)
            resident.bread += 1
