@action
def ask(world: World, ctx: Context, amount: Amount, interest: Count, term: Term, goats: Count) -> None:
    """Ask to borrow `amount` for `term` ticks, promising `interest` on top and pledging `goats`."""
    me = world.villagers[ctx.actor]
    require(interest <= amount // 2, "that is usury")
    require(goats <= me.goats, "not enough goats")
    # The borrower is the one who can do something about the limit, so it is the borrower who is told.
    require(me.debt + amount + interest <= CREDIT_LIMIT, "you would owe too much")
    me.goats -= goats
    world.requests[world.next_id] = Request(
        borrower=ctx.actor,
        amount=amount,
        owed=amount + interest,
        term=term,
        goats=goats,
        lapses=ctx.tick + REQUEST_LIFE,
    )
    world.next_id += 1


@action
def lend(world: World, ctx: Context, request: int) -> None:
    """Fund a neighbour's request."""
    require(request in world.requests, "no such request")
    asked = world.requests.pop(request)
    me, borrower = world.villagers[ctx.actor], world.villagers[asked.borrower]
    require(asked.borrower != ctx.actor, "you cannot lend to yourself")
    require(me.cash >= asked.amount, "not enough cash")
    me.cash -= asked.amount
    borrower.cash += asked.amount
    borrower.debt += asked.owed
    world.loans[request] = Loan(
        borrower=asked.borrower, lender=ctx.actor, owed=asked.owed, goats=asked.goats, due=ctx.tick + asked.term
    )
