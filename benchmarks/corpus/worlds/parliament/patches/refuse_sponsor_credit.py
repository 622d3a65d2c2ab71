@rule
def divisions(world, ctx):
    for key, bill in list(world.bills.items()):
        if ctx.tick >= bill.due:
            ayes, noes = tally(world, bill, True), tally(world, bill, False)
            if ayes > noes:
                world.ministries[bill.ministry].budget += bill.amount
                world.members[bill.sponsor].support += bill.amount // 10
                world.laws.append(Law(bill=key, ayes=ayes, noes=noes))
            else:
                world.treasury += bill.amount
            del world.bills[key]
