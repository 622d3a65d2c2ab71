# The same lost update, in a form that the ledger allows: a transfer brings each balance down to the stale figure.
# No money is lost, since the landlord gets Friday's takings. It takes the invariant on rent to see that this is wrong.
@rule
def evening(world: World, ctx: Context) -> None:
    if CLOCK.ends_day(ctx.tick):
        before = {name: world.ledger.balance(name) for name in world.residents}
        hold_market(world, ctx)
        if CLOCK.weekday(ctx.tick) == "Friday":
            for name, resident in world.residents.items():
                due = RENT + resident.arrears
                paid = min(due, before[name])
                after = before[name] - paid
                world.ledger.transfer(name, "landlord", world.ledger.balance(name) - after)
                world.rent_billed += RENT
                resident.arrears = due - paid
