# The classic lost update: rent writes back a balance that was read before the market ran, and so wipes out Friday's
# takings. The ledger lets nothing write a balance, so the gate stops at that line.
@rule
def evening(world: World, ctx: Context) -> None:
    if CLOCK.ends_day(ctx.tick):
        before = {name: world.ledger.balance(name) for name in world.residents}
        hold_market(world, ctx)
        if CLOCK.weekday(ctx.tick) == "Friday":
            for name, resident in world.residents.items():
                due = RENT + resident.arrears
                paid = min(due, before[name])
                world.ledger.accounts[name].cents = before[name] - paid
                world.ledger.accounts["landlord"].cents += paid
                world.rent_billed += RENT
                resident.arrears = due - paid
