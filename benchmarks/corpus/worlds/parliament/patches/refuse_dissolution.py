@rule(every=TERM)
def dissolution(world, ctx):
    """Bills still before the House fall at an election, and the order paper starts afresh."""
    for bill in world.bills.values():
        world.treasury += bill.amount
    world.bills = {}
    world.next_bill = 1
