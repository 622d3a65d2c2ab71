"""A credit circle: villagers lend to each other against goats, and a mutual fund softens defaults."""

from typing import Annotated

from worldcode.lang import (
    Agent,
    Context,
    Field,
    Record,
    Secret,
    Sim,
    act,
    action,
    agents,
    example,
    invariant,
    metric,
    policy,
    require,
    rule,
    setup,
    view,
)

NAMES = ("ana", "bram", "cleo", "dov", "esi", "finn")
WAGE = 5
GOAT_VALUE = 25
CREDIT_LIMIT = 150  # the most that one villager may owe, interest included
REQUEST_LIFE = 6  # ticks before a request that nobody funds lapses

Count = Annotated[int, Field(ge=0)]
Amount = Annotated[int, Field(ge=1, le=200)]
Term = Annotated[int, Field(ge=2, le=20)]


class Villager(Record):
    cash: Secret[Count] = 80
    goats: Count = 3  # those not pledged
    debt: Count = 0
    stake: Count = 0  # paid into the mutual fund


class Request(Record):
    borrower: str
    amount: Count
    owed: Count
    term: int
    goats: Count
    lapses: int


class Loan(Record):
    borrower: str
    lender: str
    owed: Count
    goats: Count
    due: int


class World(Record):
    villagers: dict[str, Villager] = {}
    requests: dict[int, Request] = {}
    loans: dict[int, Loan] = {}  # a loan keeps the id of its request
    next_id: int = 1
    fund: Count = 0
    estate: Count = 2000  # pays the wages and sells the households what they need
    defaults: Count = 0
    minted: int = 0
    herd: int = 0


def money_in_village(world: World) -> int:
    return world.estate + world.fund + sum(v.cash for v in world.villagers.values())


def drop_request(world: World, number: int) -> None:
    request = world.requests.pop(number)
    world.villagers[request.borrower].goats += request.goats


def close_loan(world: World, number: int, goats_to: str) -> None:
    loan = world.loans.pop(number)
    world.villagers[loan.borrower].debt -= loan.owed
    world.villagers[goats_to].goats += loan.goats


@setup
def settle(world: World, ctx: Context) -> None:
    world.villagers = {name: Villager() for name in NAMES}
    world.minted = money_in_village(world)
    world.herd = sum(v.goats for v in world.villagers.values())


@agents
def villagers(world: World) -> list[str]:
    return list(world.villagers)


@action
def work(world: World, ctx: Context) -> None:
    """Work a day on the estate."""
    require(world.estate >= WAGE, "the estate cannot pay")
    world.estate -= WAGE
    world.villagers[ctx.actor].cash += WAGE


@action
def ask(world: World, ctx: Context, amount: Amount, interest: Count, term: Term, goats: Count) -> None:
    """Ask to borrow `amount` for `term` ticks, promising `interest` on top and pledging `goats`."""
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
    require(borrower.debt + asked.owed <= CREDIT_LIMIT, "the borrower would owe too much")
    me.cash -= asked.amount
    borrower.cash += asked.amount
    borrower.debt += asked.owed
    world.loans[request] = Loan(
        borrower=asked.borrower, lender=ctx.actor, owed=asked.owed, goats=asked.goats, due=ctx.tick + asked.term
    )


@action
def repay(world: World, ctx: Context, loan: int, amount: Amount) -> None:
    """Pay towards one of your loans. The goats come home with the last coin."""
    require(loan in world.loans and world.loans[loan].borrower == ctx.actor, "not your loan")
    me, note = world.villagers[ctx.actor], world.loans[loan]
    paid = min(amount, note.owed)
    require(me.cash >= paid, "not enough cash")
    me.cash -= paid
    world.villagers[note.lender].cash += paid
    me.debt -= paid
    note.owed -= paid
    if note.owed == 0:
        close_loan(world, loan, goats_to=ctx.actor)


@action
def contribute(world: World, ctx: Context, amount: Amount) -> None:
    """Pay into the mutual fund, which makes good half of what its members lose on a default."""
    me = world.villagers[ctx.actor]
    require(me.cash >= amount, "not enough cash")
    me.cash -= amount
    me.stake += amount
    world.fund += amount


@action
def emigrate(world: World, ctx: Context, heir: Agent) -> None:
    """Leave for good. Your cash and goats go to `heir`, and your stake stays in the fund."""
    require(heir != ctx.actor, "name somebody who is staying")
    require(all(ctx.actor not in (x.borrower, x.lender) for x in world.loans.values()), "settle your loans first")
    for number in [n for n, r in world.requests.items() if r.borrower == ctx.actor]:
        drop_request(world, number)
    me = world.villagers.pop(ctx.actor)
    world.villagers[heir].cash += me.cash
    world.villagers[heir].goats += me.goats


@rule
def call_in_papers(world: World, ctx: Context) -> None:
    for number in [n for n, r in world.requests.items() if r.lapses <= ctx.tick]:
        drop_request(world, number)
    for number in [n for n, x in world.loans.items() if x.due <= ctx.tick]:
        loan = world.loans[number]
        lender = world.villagers[loan.lender]
        loss = max(0, loan.owed - loan.goats * GOAT_VALUE)
        cover = min(loss // 2, world.fund) if lender.stake else 0
        world.fund -= cover
        lender.cash += cover
        world.defaults += 1
        ctx.emit(f"{loan.borrower} defaulted on loan {number}")
        close_loan(world, number, goats_to=loan.lender)


@rule(every=7)
def market_day(world: World, ctx: Context) -> None:
    for villager in world.villagers.values():
        spent = min(ctx.random.randint(10, 60), villager.cash)
        villager.cash -= spent
        world.estate += spent


@view
def look(world: World, ctx: Context) -> dict:
    return {"me": world.villagers[ctx.actor], "requests": world.requests, "loans": world.loans, "fund": world.fund}


@policy
def prudent(seen: dict, ctx: Context):
    me = seen["me"]
    for number, loan in seen["loans"].items():
        if loan["borrower"] == ctx.actor and loan["due"] - ctx.tick <= 1 and me["cash"] >= loan["owed"]:
            return act("repay", loan=number, amount=loan["owed"])
    if me["cash"] < 50 and me["goats"] >= 2 and not me["debt"] and not seen["requests"]:
        return act("ask", amount=30, interest=3, term=10, goats=1)
    for number, request in seen["requests"].items():
        if request["borrower"] != ctx.actor and request["goats"] and me["cash"] >= request["amount"] + 50:
            return act("lend", request=number)
    return act("contribute", amount=10) if me["cash"] > 100 and not me["stake"] else act("work")


@invariant
def money_is_conserved(world: World) -> bool:
    return money_in_village(world) == world.minted


@invariant
def goats_are_conserved(world: World) -> bool:
    pledged = sum(r.goats for r in world.requests.values()) + sum(x.goats for x in world.loans.values())
    return pledged + sum(v.goats for v in world.villagers.values()) == world.herd


@invariant
def debts_match_the_loans_and_the_limit(world: World) -> bool:
    owed = {name: sum(x.owed for x in world.loans.values() if x.borrower == name) for name in world.villagers}
    return all(v.debt == owed[name] <= CREDIT_LIMIT for name, v in world.villagers.items())


@invariant
def a_loan_binds_two_villagers(world: World) -> bool:
    return all(len({x.borrower, x.lender} & set(world.villagers)) == 2 for x in world.loans.values())


@metric
def net_worth(world: World) -> dict[str, int]:
    lent = {name: sum(x.owed for x in world.loans.values() if x.lender == name) for name in world.villagers}
    return {name: v.cash + v.goats * GOAT_VALUE + v.stake + lent[name] - v.debt for name, v in world.villagers.items()}


@metric
def defaults(world: World) -> int:
    return world.defaults


@example
def a_default_forfeits_the_goats(sim: Sim) -> None:
    assert sim.act("bram", "ask", amount=40, interest=4, term=3, goats=2).ok
    assert sim.act("cleo", "lend", request=1).ok
    sim.tick(12)
    assert not sim.world.loans and sim.world.villagers["cleo"].goats == 5
