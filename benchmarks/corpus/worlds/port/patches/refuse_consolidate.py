@action
def consolidate(world, ctx, cargoes: Annotated[list[int], Field(min_length=2, max_length=3)]):
    """Put bonded cargoes of one good on a single manifest."""
    lots = [own(world, ctx, n, "bonded") for n in cargoes]
    require(len({c.good for c in lots}) == 1, "one good only")
    require(sum(c.units for c in lots) <= 50, "fifty units at most")
    merged = Cargo(
        owner=ctx.actor,
        vessel=lots[0].vessel,
        good=lots[0].good,
        units=sum(c.units for c in lots),
        due=lots[0].due,
        status="bonded",
        declared=sum(c.declared for c in lots),
    )
    world.cargoes = {n: c for n, c in world.cargoes.items() if n not in cargoes}
    world.cargoes[world.next_id] = merged
    world.next_id += 1
