PURPOSES = ("seed", "tools", "medicine", "wedding")

Purpose = Annotated[str, Field(max_length=80)]


class Request(Record):
    borrower: str
    amount: Count
    owed: Count
    term: int
    goats: Count
    lapses: int
    heading: str = "other"


def heading_of(purpose: str) -> str:
    """Requests are filed under their first word, if it is one that the circle knows."""
    if not purpose:
        return "other"
    word = purpose.split()[0].lower().strip(".,:")
    return word if word in PURPOSES else "other"


@action
def ask(
    world: World, ctx: Context, amount: Amount, interest: Count, term: Term, goats: Count, why: Purpose = ""
) -> None:
    """Ask to borrow `amount` for `term` ticks, promising `interest` on top and pledging `goats`.

    Say `why`, if you like.
    """
    me = world.villagers[ctx.actor]
    require(interest <= amount // 2, "that is usury")
    require(goats <= me.goats, "not enough goats")
    me.goats -= goats
    world.requests[world.next_id] = Request(
        borrower=ctx.actor,
        amount=amount,
        owed=amount + interest,
        term=term,
        goats=goats,
        lapses=ctx.tick + REQUEST_LIFE,
        heading=heading_of(why),
    )
    world.next_id += 1
