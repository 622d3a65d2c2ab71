"""A free port: merchants ship cargo, insure it, bid for berths and clear customs."""

import math
from typing import Annotated, Literal

from worldcode.lang import (
    Agent,
    Field,
    Record,
    Secret,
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
from worldcode.parts import Inventory, Ledger

MERCHANTS = ["ana", "bo", "cyrus", "dara", "emil"]
OFFICER = "olga"
COST = {"tea": 100, "silk": 400, "grain": 30}
Good = Literal["tea", "silk", "grain"]


class Cargo(Record):
    owner: str
    vessel: Annotated[str, Field(min_length=1, max_length=24)]
    good: Good
    units: Annotated[int, Field(ge=1, le=50)]
    due: int
    status: Literal["sea", "anchored", "bonded"] = "sea"
    cover: Annotated[int, Field(ge=0)] = 0
    declared: Annotated[int, Field(ge=0)] = 0
    inspected: bool = False


class Bid(Record):
    cents: Secret[Annotated[int, Field(ge=1)]]
    berths: Secret[list[int]]


class Berth(Record):
    holder: str | None = None
    until: int = 0


class World(Record):
    ledger: Ledger = Ledger()
    stock: Inventory = Inventory()
    cargoes: dict[int, Cargo] = {}
    next_id: int = 1
    bids: dict[Agent, Bid] = {}
    berths: dict[int, Berth] = {}
    tariff: Annotated[float, Field(ge=0, le=1)] = 0.1
    cleared: int = 0


@setup
def found(world, ctx):
    for name in [*MERCHANTS, OFFICER]:
        world.ledger.open(name, 10000)
        world.stock.open(name)
    for name, cents in [("port", 2000), ("escrow", 0), ("mutual", 12000), ("abroad", 100000)]:
        world.ledger.open(name, cents, public=name != "escrow")
    world.stock.open("bond", public=True)
    world.berths = {n: Berth() for n in (1, 2, 3)}


@agents
def members(world):
    return [*MERCHANTS, OFFICER]


def value(cargo):
    return cargo.units * COST[cargo.good]


def exposure(world):
    return sum(c.cover for c in world.cargoes.values())


def own(world, ctx, number, status):
    require(number in world.cargoes, "no such cargo")
    cargo = world.cargoes[number]
    require(cargo.owner == ctx.actor, "not your cargo")
    require(cargo.status == status, f"the cargo must be {status}")
    return cargo


def holds_berth(world, name):
    return any(b.holder == name for b in world.berths.values())


def duty(world, cargo):
    return math.ceil(cargo.declared * world.tariff)


@action
def ship(
    world,
    ctx,
    good: Good,
    units: Annotated[int, Field(ge=1, le=50)],
    vessel: Annotated[str, Field(min_length=1, max_length=24)],
):
    """Buy goods abroad. They reach the anchorage in two ticks."""
    require(ctx.actor != OFFICER, "the officer may not trade")
    require(sum(c.owner == ctx.actor for c in world.cargoes.values()) < 3, "three cargoes at most")
    world.ledger.transfer(ctx.actor, "abroad", units * COST[good])
    world.cargoes[world.next_id] = Cargo(owner=ctx.actor, vessel=vessel, good=good, units=units, due=ctx.tick + 2)
    world.next_id += 1


@action
def insure(world, ctx, cargo: int, share: Annotated[float, Field(gt=0, le=1)]):
    """Insure a share of a cargo at sea, for a premium of 8%."""
    c = own(world, ctx, cargo, "sea")
    require(c.cover == 0, "already insured")
    cover = int(value(c) * share)
    world.ledger.transfer(ctx.actor, "mutual", math.ceil(cover * 0.08))
    require(exposure(world) + cover <= world.ledger.balance("mutual"), "the mutual is full")
    c.cover = cover


@action
def bid(
    world, ctx, cents: Annotated[int, Field(ge=1)], berths: Annotated[list[int], Field(min_length=1, max_length=3)]
):
    """Lodge a sealed bid for one berth, best choice first. It replaces your last."""
    require(all(n in world.berths for n in berths), "no such berth")
    require(not holds_berth(world, ctx.actor), "you hold a berth")
    if ctx.actor in world.bids:
        world.ledger.transfer("escrow", ctx.actor, world.bids[ctx.actor].cents)
    world.ledger.transfer(ctx.actor, "escrow", cents)
    world.bids[ctx.actor] = Bid(cents=cents, berths=list(berths))


@action
def unload(world, ctx, cargo: int, declared: Annotated[int, Field(ge=0, le=50000)]):
    """Land an anchored cargo in the bonded warehouse and declare its total value."""
    c = own(world, ctx, cargo, "anchored")
    require(holds_berth(world, ctx.actor), "you need a berth")
    world.stock.produce("bond", c.good, c.units)
    c.status = "bonded"
    c.declared = declared


@action
def clear(world, ctx, cargoes: Annotated[list[int], Field(min_length=1, max_length=3)]):
    """Pay the duty on bonded cargoes and take the goods."""
    for number in cargoes:
        c = own(world, ctx, number, "bonded")
        world.ledger.transfer(ctx.actor, "port", duty(world, c))
        world.stock.transfer("bond", ctx.actor, c.good, c.units)
        del world.cargoes[number]
        world.cleared += 1


@action
def sell(world, ctx, good: Good, units: Annotated[int, Field(ge=1)]):
    """Sell cleared goods at half as much again as they cost."""
    world.stock.consume(ctx.actor, good, units)
    world.ledger.transfer("abroad", ctx.actor, units * COST[good] * 3 // 2)


@action
def inspect(world, ctx, cargo: int, note: Annotated[str, Field(max_length=80)]):
    """The officer opens a bonded cargo. A low declaration is corrected and fined."""
    require(ctx.actor == OFFICER, "only the officer")
    require(cargo in world.cargoes, "no such cargo")
    c = world.cargoes[cargo]
    require(c.status == "bonded" and not c.inspected, "nothing to inspect")
    fine = min(max(0, value(c) - c.declared) // 4, world.ledger.balance(c.owner))
    world.ledger.transfer(c.owner, "port", fine)
    c.declared = max(c.declared, value(c))
    c.inspected = True
    ctx.emit(f"{c.vessel} inspected: {note}")


@rule
def voyages(world, ctx):
    for number, c in list(world.cargoes.items()):
        if c.status == "sea" and c.due <= ctx.tick:
            if ctx.random.random() < 0.06:
                world.ledger.transfer("mutual", c.owner, c.cover)
                del world.cargoes[number]
                ctx.emit(f"{c.vessel} is lost")
            else:
                c.status = "anchored"
                c.cover = 0


@rule
def leases(world, ctx):
    for berth in world.berths.values():
        if berth.until <= ctx.tick:
            berth.holder = None


@rule(every=2)
def auction(world, ctx):
    for name, b in sorted(world.bids.items(), key=lambda item: (-item[1].cents, item[0])):
        free = [n for n in b.berths if world.berths[n].holder is None]
        if free:
            world.berths[free[0]] = Berth(holder=name, until=ctx.tick + 4)
        world.ledger.transfer("escrow", "port" if free else name, b.cents)
    world.bids = {}


@view
def quay(world, ctx):
    return {
        "cash": world.ledger.balance(ctx.actor),
        "goods": world.stock.goods(ctx.actor),
        "cargoes": [{"id": n, "cargo": c} for n, c in world.cargoes.items()],
        "berthed": holds_berth(world, ctx.actor),
        "berths": world.berths,
        "tariff": world.tariff,
    }


@policy
def trader(seen, ctx):
    for row in seen["cargoes"]:
        n, c = row["id"], row["cargo"]
        if ctx.actor == OFFICER and c["status"] == "bonded" and not c["inspected"]:
            return act("inspect", cargo=n, note="routine")
        if c["owner"] != ctx.actor:
            continue
        if c["status"] == "sea":
            return None if c["cover"] else act("insure", cargo=n, share=0.75)
        if c["status"] == "bonded":
            return act("clear", cargoes=[n])
        if seen["berthed"]:
            return act("unload", cargo=n, declared=c["units"] * COST[c["good"]])
        return act("bid", cents=ctx.random.randint(20, 90), berths=[1, 2, 3])
    for good, units in seen["goods"].items():
        if units:
            return act("sell", good=good, units=units)
    if ctx.actor != OFFICER:
        return act("ship", good=ctx.random.choice(list(COST)), units=ctx.random.randint(3, 10), vessel="Petrel")


@invariant
def escrow_matches_bids(world):
    return world.ledger.balance("escrow") == sum(b.cents for b in world.bids.values())


@invariant
def mutual_can_pay(world):
    return exposure(world) <= world.ledger.balance("mutual")


@invariant
def cover_is_for_real_risk(world):
    return all(c.cover <= (value(c) if c.status == "sea" else 0) for c in world.cargoes.values())


@invariant
def bond_matches_manifests(world):
    bonded = [c for c in world.cargoes.values() if c.status == "bonded"]
    return all(world.stock.count("bond", g) == sum(c.units for c in bonded if c.good == g) for g in COST)


@invariant
def one_berth_each(world):
    holders = [b.holder for b in world.berths.values() if b.holder is not None]
    return len(holders) == len(set(holders))


@metric
def trade(world):
    return {"cleared": world.cleared, "treasury": world.ledger.balance("port")}


@example
def the_high_bid_wins(sim):
    assert sim.act("ana", "bid", cents=50, berths=[1]).ok
    assert sim.act("bo", "bid", cents=80, berths=[1]).ok
    sim.tick(2)
    assert sim.world.berths[1].holder == "bo"
    assert sim.view("ana")["cash"] == 10000
