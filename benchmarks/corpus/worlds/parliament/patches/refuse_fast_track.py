@rule
def fast_track(world, ctx):
    """A bill with an absolute majority takes effect without waiting for its division."""
    for key, bill in world.bills.items():
        ayes = tally(world, bill, True)
        if bill.amount > 0 and 2 * ayes > SEATS:
            world.ministries[bill.ministry].budget += bill.amount
            bill.amount = 0
            world.laws.append(Law(bill=key, ayes=ayes, noes=tally(world, bill, False)))
