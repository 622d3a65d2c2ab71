"""A small parliament. Each member leads a bloc of seats and votes with all of them."""

from typing import Annotated, Literal

from worldcode.lang import (
    Agent,
    Field,
    Record,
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

SEATS = 35
PANEL = 2
TERM = 8
Party = Literal["red", "blue", "green"]
Portfolio = Literal["health", "schools", "roads"]
Money = Annotated[int, Field(ge=0)]


class Member(Record):
    party: Party
    seats: Annotated[int, Field(ge=1)] = 5
    support: Annotated[int, Field(ge=0, le=20)] = 5


class Ministry(Record):
    minister: str | None = None
    budget: Money = 10


class Bill(Record):
    sponsor: str
    ministry: Portfolio
    amount: Money
    due: int
    stage: Literal["committee", "floor"] = "committee"
    votes: dict[str, bool] = {}


class Law(Record):
    bill: int
    ayes: int
    noes: int


class World(Record):
    members: dict[Agent, Member] = {}
    premier: str = "ada"
    coalition: list[Party] = ["red", "green"]
    ministries: dict[str, Ministry] = {}
    committee: list[str] = ["dov", "eva"]
    bills: dict[int, Bill] = {}
    next_bill: int = 1
    laws: list[Law] = []
    treasury: Money = 70
    raised: Money = 100
    spent: Money = 0


@setup
def convene(world, ctx):
    for party, names in {"red": ["ada", "bert", "cleo"], "blue": ["dov", "eva"], "green": ["finn", "gita"]}.items():
        for name in names:
            world.members[name] = Member(party=party)
    world.ministries = {"health": Ministry(minister="bert"), "schools": Ministry(minister="finn"), "roads": Ministry()}


@agents
def house(world):
    return list(world.members)


def cabinet(world):
    return [world.premier] + [m.minister for m in world.ministries.values() if m.minister is not None]


def party_seats(world, party):
    return sum(m.seats for m in world.members.values() if m.party == party)


def tally(world, bill, side):
    return sum(world.members[n].seats for n, aye in bill.votes.items() if aye == side)


def fill_committee(world):
    officers = cabinet(world)
    sitting = [n for n in world.committee if n not in officers]
    spare = [n for n in world.members if n not in officers and n not in sitting]
    world.committee = (sitting + spare)[:PANEL]


def dismiss_outsiders(world):
    for m in world.ministries.values():
        if m.minister is not None and world.members[m.minister].party not in world.coalition:
            m.minister = None


def form_government(world):
    ranked = sorted(["red", "blue", "green"], key=lambda p: -party_seats(world, p))
    world.coalition = ranked[:1] if 2 * party_seats(world, ranked[0]) > SEATS else ranked[:2]
    world.premier = max(
        (n for n, m in world.members.items() if m.party == ranked[0]), key=lambda n: world.members[n].seats
    )
    for m in world.ministries.values():
        if m.minister == world.premier:
            m.minister = None
    dismiss_outsiders(world)
    fill_committee(world)


@action
def table(world, ctx, ministry: Portfolio, amount: Annotated[int, Field(ge=1, le=40)]):
    """Table a spending bill. The money is set aside until the House decides."""
    require(all(b.sponsor != ctx.actor for b in world.bills.values()), "you already have a bill")
    require(amount <= world.treasury, "the treasury cannot cover it")
    world.treasury -= amount
    world.bills[world.next_bill] = Bill(sponsor=ctx.actor, ministry=ministry, amount=amount, due=ctx.tick + 4)
    world.next_bill += 1


@action
def report(world, ctx, bill: int):
    """As a member of the committee, send a bill to the floor."""
    require(ctx.actor in world.committee, "you are not on the committee")
    require(bill in world.bills and world.bills[bill].stage == "committee", "no such bill in committee")
    world.bills[bill].stage = "floor"


@action
def vote(world, ctx, bill: int, aye: bool):
    """Cast or change your bloc's vote on a bill on the floor."""
    require(bill in world.bills and world.bills[bill].stage == "floor", "no such bill on the floor")
    world.bills[bill].votes[ctx.actor] = aye


@action
def appoint(world, ctx, who: Agent, ministry: Portfolio):
    """As premier, give a portfolio to a backbencher of the coalition."""
    require(ctx.actor == world.premier, "only the premier appoints")
    require(world.members[who].party in world.coalition, "not in the coalition")
    require(who not in cabinet(world), "already in the cabinet")
    world.ministries[ministry].minister = who
    fill_committee(world)


@action
def realign(world, ctx):
    """Take your party into the coalition, or out of it."""
    party = world.members[ctx.actor].party
    require(party != world.members[world.premier].party, "the premier's party stays")
    if party in world.coalition:
        world.coalition.remove(party)
        dismiss_outsiders(world)
    else:
        world.coalition.append(party)


@action
def spend(world, ctx, ministry: Portfolio, amount: Annotated[int, Field(ge=1, le=40)]):
    """Spend from your ministry's budget, which wins support."""
    office = world.ministries[ministry]
    require(office.minister == ctx.actor, "not your ministry")
    require(amount <= office.budget, "over budget")
    office.budget -= amount
    world.spent += amount
    me = world.members[ctx.actor]
    me.support = min(20, me.support + amount // 5)


@action
def campaign(world, ctx):
    """Win support for the next election."""
    me = world.members[ctx.actor]
    me.support = min(20, me.support + 2)


@rule
def taxes(world, ctx):
    world.treasury += 5
    world.raised += 5


@rule
def divisions(world, ctx):
    for key, bill in list(world.bills.items()):
        if ctx.tick >= bill.due:
            ayes, noes = tally(world, bill, True), tally(world, bill, False)
            if ayes > noes:
                world.ministries[bill.ministry].budget += bill.amount
                world.laws.append(Law(bill=key, ayes=ayes, noes=noes))
            else:
                world.treasury += bill.amount
            del world.bills[key]


@rule(every=TERM)
def election(world, ctx):
    won = dict.fromkeys(world.members, 1)
    for _ in range(SEATS - len(won)):
        won[max(won, key=lambda n: (world.members[n].support + 1) / won[n])] += 1
    for name, member in world.members.items():
        member.seats = won[name]
        member.support = 5
    form_government(world)


@view
def order_paper(world, ctx):
    return {
        "me": ctx.actor,
        "members": world.members,
        "premier": world.premier,
        "coalition": world.coalition,
        "ministries": world.ministries,
        "committee": world.committee,
        "treasury": world.treasury,
        "bills": [{"id": k, "stage": b.stage, "voted": ctx.actor in b.votes} for k, b in world.bills.items()],
    }


@policy
def politician(seen, ctx):
    for bill in seen["bills"]:
        if bill["stage"] == "committee" and seen["me"] in seen["committee"]:
            return act("report", bill=bill["id"])
        if bill["stage"] == "floor" and not bill["voted"]:
            return act("vote", bill=bill["id"], aye=ctx.random.random() < 0.6)
    for name, office in seen["ministries"].items():
        if office["minister"] == seen["me"] and office["budget"] >= 10:
            return act("spend", ministry=name, amount=10)
    if ctx.random.random() < 0.3:
        return act("table", ministry=ctx.random.choice(list(seen["ministries"])), amount=10)
    return act("campaign")


@invariant
def house_is_full(world):
    return sum(m.seats for m in world.members.values()) == SEATS


@invariant
def accounts_balance(world):
    held = sum(m.budget for m in world.ministries.values()) + sum(b.amount for b in world.bills.values())
    return world.treasury + held + world.spent == world.raised


@invariant
def cabinet_is_lawful(world):
    names = cabinet(world)
    return len(set(names)) == len(names) and all(world.members[n].party in world.coalition for n in names)


@invariant
def committee_is_independent(world):
    return len(world.committee) == len(set(world.committee)) == PANEL and not set(world.committee) & set(cabinet(world))


@invariant
def laws_were_carried(world):
    return len({x.bill for x in world.laws}) == len(world.laws) and all(
        x.noes < x.ayes <= SEATS - x.noes for x in world.laws
    )


@metric
def laws_passed(world):
    return len(world.laws)


@example
def a_bill_becomes_law(sim):
    assert sim.act("ada", "table", ministry="roads", amount=20).ok
    assert sim.act("dov", "report", bill=1).ok
    assert sim.act("bert", "vote", bill=1, aye=True).ok
    sim.tick(6)
    assert sim.world.ministries["roads"].budget == 30
