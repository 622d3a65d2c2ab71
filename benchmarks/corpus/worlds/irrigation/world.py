"""An irrigation district: water rights, seasons, leases, fines and an elected board."""

from typing import Annotated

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

NAMES = ["alma", "bert", "cruz", "dina", "eli", "faye"]
SEASON = 6
CAPACITY = 300
SHARES = 24
SEATS = 3
MONEY = 700
Count = Annotated[int, Field(ge=0)]


class Farm(Record):
    cash: Count = 100
    shares: Count = 4
    quota: Count = 0
    applied: Count = 0
    overdrawn: Count = 0
    debt: Count = 0
    harvested: Count = 0


class Lease(Record):
    owner: str
    shares: Annotated[int, Field(ge=1)]
    price: Count
    tenant: str | None = None
    ends: int = 0


class World(Record):
    farms: dict[str, Farm] = {}
    reservoir: Count = 200
    received: Count = 200
    spent: Count = 0
    treasury: Count = 100
    fine_rate: Annotated[int, Field(ge=1, le=10)] = 3
    leases: dict[int, Lease] = {}
    next_lease: int = 1
    board: list[str] = []
    ballots: dict[str, str] = {}


def committed(world, name):
    return sum(x.shares for x in world.leases.values() if x.owner == name)


def working_shares(world, name):
    let = sum(x.shares for x in world.leases.values() if x.owner == name and x.tenant is not None)
    hired = sum(x.shares for x in world.leases.values() if x.tenant == name)
    return world.farms[name].shares - let + hired


def unallotted(world):
    return world.reservoir - sum(f.quota for f in world.farms.values())


def allot(world):
    per_share = world.reservoir * 3 // 4 // SHARES
    for name, farm in world.farms.items():
        farm.quota = per_share * working_shares(world, name)


@setup
def found(world, ctx):
    for name in NAMES:
        world.farms[name] = Farm()
    world.board = NAMES[:SEATS]
    allot(world)


@agents
def farmers(world):
    return list(world.farms)


@action
def irrigate(world, ctx, amount: Annotated[int, Field(ge=1, le=30)]):
    """Draw water. What exceeds your quota comes from the reserve, and may be fined."""
    farm = world.farms[ctx.actor]
    excess = max(0, amount - farm.quota)
    require(excess <= unallotted(world), "the reserve is too low")
    farm.quota -= amount - excess
    farm.overdrawn += excess
    farm.applied += amount
    world.reservoir -= amount


@action
def offer_lease(world, ctx, shares: Annotated[int, Field(ge=1, le=4)], price: Annotated[int, Field(ge=0, le=100)]):
    """Offer shares for one season's allotment."""
    require(committed(world, ctx.actor) + shares <= world.farms[ctx.actor].shares, "not enough free shares")
    world.leases[world.next_lease] = Lease(owner=ctx.actor, shares=shares, price=price)
    world.next_lease += 1


@action
def take_lease(world, ctx, lease: int):
    """Pay for an offered lease."""
    require(lease in world.leases, "no such lease")
    deal = world.leases[lease]
    require(deal.tenant is None and deal.owner != ctx.actor, "not open to you")
    require(world.farms[ctx.actor].cash >= deal.price, "not enough cash")
    world.farms[ctx.actor].cash -= deal.price
    world.farms[deal.owner].cash += deal.price
    deal.tenant = ctx.actor
    deal.ends = ctx.tick + SEASON


@action
def convey(world, ctx, to: Agent, shares: Annotated[int, Field(ge=1, le=4)]):
    """Deed water shares to another farmer."""
    require(committed(world, ctx.actor) + shares <= world.farms[ctx.actor].shares, "not enough free shares")
    world.farms[ctx.actor].shares -= shares
    world.farms[to].shares += shares


@action
def cite(world, ctx, who: Agent):
    """As a director, fine a farmer for overdrawing."""
    require(ctx.actor in world.board, "directors only")
    farm = world.farms[who]
    require(farm.overdrawn > 0, "nothing to cite")
    farm.debt += farm.overdrawn * world.fine_rate
    farm.overdrawn = 0


@action
def set_fine(world, ctx, rate: Annotated[int, Field(ge=1, le=10)]):
    """As chair, set the fine for each unit overdrawn."""
    require(ctx.actor == world.board[0], "the chair only")
    world.fine_rate = rate


@action
def vote(world, ctx, candidate: Agent):
    """Back a candidate in this season's election."""
    world.ballots[ctx.actor] = candidate


@rule
def expire_leases(world, ctx):
    for key, deal in list(world.leases.items()):
        if deal.tenant is not None and deal.ends <= ctx.tick:
            del world.leases[key]


@rule
def collect_fines(world, ctx):
    for farm in world.farms.values():
        paid = min(farm.cash, farm.debt, 20)
        farm.cash -= paid
        farm.debt -= paid
        world.treasury += paid


@rule(every=SEASON)
def turn_season(world, ctx):
    for farm in world.farms.values():
        farm.harvested += min(farm.applied, 40)
        world.spent += farm.applied
        farm.applied = 0
    melt = min(ctx.random.randint(60, 180), CAPACITY - world.reservoir)
    world.reservoir += melt
    world.received += melt
    allot(world)


@rule(every=SEASON)
def election(world, ctx):
    tally = dict.fromkeys(world.farms, 0)
    for voter, candidate in world.ballots.items():
        tally[candidate] += world.farms[voter].shares
    world.board = sorted(tally, key=lambda n: (-tally[n], n not in world.board, n))[:SEATS]
    world.ballots = {}


@view
def district(world, ctx):
    return {
        "me": world.farms[ctx.actor],
        "reservoir": world.reservoir,
        "board": world.board,
        "leases": world.leases,
        "fine_rate": world.fine_rate,
        "overdrawn": [n for n, f in world.farms.items() if f.overdrawn > 0],
    }


@policy
def farmer(seen, ctx):
    roll = ctx.random.random()
    if seen["overdrawn"] and ctx.actor in seen["board"] and roll < 0.5:
        return act("cite", who=seen["overdrawn"][0])
    if roll < 0.1:
        return act("offer_lease", shares=1, price=10)
    unlet = [k for k, x in seen["leases"].items() if x["tenant"] is None and x["owner"] != ctx.actor]
    if unlet and roll < 0.25:
        return act("take_lease", lease=int(unlet[0]))
    if roll > 0.85:
        return act("vote", candidate=ctx.random.choice(NAMES))
    return act("irrigate", amount=6)


@invariant
def water_is_accounted(world):
    held = world.reservoir + sum(f.applied for f in world.farms.values())
    return held + world.spent == world.received


@invariant
def quotas_are_backed(world):
    return sum(f.quota for f in world.farms.values()) <= world.reservoir <= CAPACITY


@invariant
def money_is_conserved(world):
    return world.treasury + sum(f.cash for f in world.farms.values()) == MONEY


@invariant
def rights_are_sound(world):
    return (
        sum(f.shares for f in world.farms.values()) == SHARES
        and all(committed(world, n) <= f.shares for n, f in world.farms.items())
        and all(x.tenant != x.owner for x in world.leases.values())
    )


@invariant
def board_is_seated(world):
    return len(world.board) == len(set(world.board)) == SEATS and all(n in world.farms for n in world.board)


@metric
def harvest(world):
    return sum(f.harvested for f in world.farms.values())


@example
def an_overdraft_is_cited(sim):
    assert sim.act("dina", "irrigate", amount=30).ok
    assert sim.act("alma", "cite", who="dina").ok
    assert sim.world.farms["dina"].overdrawn == 0
