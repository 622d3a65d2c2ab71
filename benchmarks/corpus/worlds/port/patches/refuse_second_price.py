@rule(every=2)
def auction(world, ctx):
    """A winner pays the best rival bid that names the same berth, and gets the rest back."""
    for name, b in sorted(world.bids.items(), key=lambda item: (-item[1].cents, item[0])):
        free = [n for n in b.berths if world.berths[n].holder is None]
        price = 0
        if free:
            world.berths[free[0]] = Berth(holder=name, until=ctx.tick + 4)
            price = max([o.cents for who, o in world.bids.items() if who != name and free[0] in o.berths], default=1)
        world.ledger.transfer("escrow", "port", price)
        world.ledger.transfer("escrow", name, b.cents - price)
    world.bids = {}
