@action
def hail(world, ctx, cargo: int):
    """Announce your anchored ship to the pilots by her initials."""
    c = own(world, ctx, cargo, "anchored")
    sign = "".join(word[0] for word in c.vessel.split(" ")).upper()
    world.ledger.transfer(ctx.actor, "port", 5)
    ctx.emit(f"{sign} asks for a pilot")
