BASIC_INCOME = 125_00  # a week


@rule
def pay_basic_income(world: World, ctx: Context) -> None:
    if CLOCK.starts_day(ctx.tick) and CLOCK.weekday(ctx.tick) == "Monday":
        for name in world.residents:
            world.ledger.transfer("treasury", name, BASIC_INCOME)
        ctx.emit(f"everyone has been paid a basic income of {BASIC_INCOME} cents")
