@action
def set_tariff(world, ctx, rate: Annotated[float, Field(ge=0, le=0.5)], reason: Annotated[str, Field(max_length=80)]):
    """The officer moves the tariff by five points at most, and says why."""
    require(ctx.actor == OFFICER, "only the officer")
    require(abs(rate - world.tariff) <= 0.05, "five points at most")
    require(reason.strip() != "", "give a reason")
    world.tariff = rate
    ctx.emit(f"the tariff is {rate:.1%}: {reason.strip()}")
