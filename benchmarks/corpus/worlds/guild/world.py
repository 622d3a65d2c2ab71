"""A craft guild: members work the town's contracts, pay into a treasury, and govern it by motions and votes."""

from typing import Annotated, Literal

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

NAMES = ("alma", "bert", "cora", "gus", "hild", "ivo", "june")
DUES = 4  # every seventh tick
DEBATE = 3  # ticks for which a motion stays open
CHARTER_MINIMUM = 4  # the guild may not shrink below this

Coins = Annotated[int, Field(ge=0)]
Kind = Literal["grant", "expel", "master", "treasurer"]


class Member(Record):
    purse: Secret[Coins] = 40
    jobs_done: int = 0


class Contract(Record):
    fee: Coins  # paid in advance by the town, and held until the work is done
    days_left: int
    deadline: int
    holder: str | None = None


class Motion(Record):
    kind: Kind
    subject: str
    amount: Coins
    closes: int
    votes: dict[str, bool] = {}


class World(Record):
    members: dict[str, Member] = {}
    officers: dict[str, str] = {"master": "alma", "treasurer": "hild"}
    contracts: dict[int, Contract] = {}
    motions: dict[int, Motion] = {}
    minutes: list[dict[str, int]] = []  # the ayes, noes and roll of each motion carried
    next_contract: int = 1
    next_motion: int = 1
    treasury: Coins = 120
    town: Coins = 3000
    minted: int = 0


def all_money(world: World) -> int:
    held = sum(c.fee for c in world.contracts.values())
    return world.town + world.treasury + held + sum(m.purse for m in world.members.values())


def free_funds(world: World) -> int:
    return world.treasury - sum(m.amount for m in world.motions.values())


def strike_off(world: World, name: str) -> None:
    world.town += world.members.pop(name).purse
    for contract in [c for c in world.contracts.values() if c.holder == name]:
        contract.holder = None
    for number, motion in list(world.motions.items()):
        motion.votes.pop(name, None)
        if motion.subject == name:
            del world.motions[number]
    for office in [o for o, holder in world.officers.items() if holder == name]:
        world.officers[office] = next(m for m in world.members if m not in world.officers.values())


def enact(world: World, motion: Motion) -> None:
    if motion.kind == "grant":
        world.treasury -= motion.amount
        world.members[motion.subject].purse += motion.amount
    elif motion.kind == "expel":
        if len(world.members) > CHARTER_MINIMUM:
            strike_off(world, motion.subject)
    elif motion.subject not in world.officers.values():
        world.officers[motion.kind] = motion.subject


@setup
def charter(world: World, ctx: Context) -> None:
    world.members = {name: Member() for name in NAMES}
    world.minted = all_money(world)


@agents
def members(world: World) -> list[str]:
    return list(world.members)


@action
def take(world: World, ctx: Context, contract: int) -> None:
    """Take on an open contract. A member holds one at a time."""
    require(contract in world.contracts and world.contracts[contract].holder is None, "that contract is not open")
    require(all(c.holder != ctx.actor for c in world.contracts.values()), "finish your own first")
    world.contracts[contract].holder = ctx.actor


@action
def labour(world: World, ctx: Context, contract: int) -> None:
    """Work a day on your contract. When it is done the fee is yours, less a fifth for the treasury."""
    require(contract in world.contracts and world.contracts[contract].holder == ctx.actor, "not your contract")
    world.contracts[contract].days_left -= 1
    if world.contracts[contract].days_left == 0:
        fee = world.contracts.pop(contract).fee
        world.treasury += fee // 5
        world.members[ctx.actor].purse += fee - fee // 5
        world.members[ctx.actor].jobs_done += 1


@action
def move(world: World, ctx: Context, kind: Kind, subject: Agent, amount: Coins = 0) -> None:
    """Move to grant `subject` an `amount`, to expel them, or to elect them to an office. You vote for it."""
    require((amount > 0) == (kind == "grant"), "a grant needs an amount, and nothing else takes one")
    require(amount <= free_funds(world), "the treasury cannot cover it")
    motion = Motion(kind=kind, subject=subject, amount=amount, closes=ctx.tick + DEBATE, votes={ctx.actor: True})
    world.motions[world.next_motion] = motion
    world.next_motion += 1


@action(free=2)
def vote(world: World, ctx: Context, motion: int, aye: bool) -> None:
    """Vote on a motion, or change your vote. It carries if over half the guild votes and the ayes have it."""
    require(motion in world.motions, "no such motion")
    world.motions[motion].votes[ctx.actor] = aye


@action
def relieve(world: World, ctx: Context, member: Agent, amount: Annotated[int, Field(ge=1, le=10)]) -> None:
    """As treasurer, pay a little relief to another member without a vote."""
    require(world.officers["treasurer"] == ctx.actor and member != ctx.actor, "only the treasurer may, and to others")
    require(amount <= free_funds(world), "the treasury cannot cover it")
    world.treasury -= amount
    world.members[member].purse += amount


@action
def resign(world: World, ctx: Context) -> None:
    """Leave the guild, and take your purse to the town."""
    require(len(world.members) > CHARTER_MINIMUM, "the charter forbids so small a guild")
    strike_off(world, ctx.actor)


@rule
def post_contracts(world: World, ctx: Context) -> None:
    for number in [n for n, c in world.contracts.items() if c.deadline <= ctx.tick]:
        fee = world.contracts.pop(number).fee
        world.town += fee
    days = ctx.random.randint(2, 4)
    if len(world.contracts) < 5 and world.town >= 9 * days:
        world.town -= 9 * days
        world.contracts[world.next_contract] = Contract(fee=9 * days, days_left=days, deadline=ctx.tick + 10)
        world.next_contract += 1


@rule
def close_motions(world: World, ctx: Context) -> None:
    while due := [n for n, m in world.motions.items() if m.closes <= ctx.tick]:
        motion = world.motions.pop(due[0])
        ayes, cast = sum(motion.votes.values()), len(motion.votes)
        if 2 * cast > len(world.members) and 2 * ayes > cast:
            world.minutes.append({"ayes": ayes, "noes": cast - ayes, "roll": len(world.members)})
            ctx.emit(f"motion {due[0]} is carried: {motion.kind}, {motion.subject}")
            enact(world, motion)


@rule(every=7)
def collect_dues(world: World, ctx: Context) -> None:
    for member in world.members.values():
        paid = min(DUES, member.purse)
        member.purse -= paid
        world.treasury += paid


@view
def look(world: World, ctx: Context) -> dict:
    hall = {"officers": world.officers, "contracts": world.contracts, "motions": world.motions}
    return {"me": world.members[ctx.actor], "free_funds": free_funds(world), **hall}


@policy
def journeyman(seen: dict, ctx: Context):
    undecided = [(n, m) for n, m in seen["motions"].items() if ctx.actor not in m["votes"]]
    votes = [act("vote", motion=n, aye=m["kind"] == "grant" and m["amount"] <= 20) for n, m in undecided[:2]]
    if mine := [n for n, c in seen["contracts"].items() if c["holder"] == ctx.actor]:
        return [*votes, act("labour", contract=mine[0])]
    if seen["me"]["purse"] < 40 and seen["free_funds"] >= 60 and not seen["motions"]:
        return [act("move", kind="grant", subject=ctx.actor, amount=15)]
    unheld = [n for n, c in seen["contracts"].items() if c["holder"] is None]
    return [*votes, act("take", contract=ctx.random.choice(unheld))] if unheld else votes or None


@invariant
def money_is_conserved(world: World) -> bool:
    return all_money(world) == world.minted


@invariant
def two_members_hold_the_offices(world: World) -> bool:
    return len(set(world.officers.values()) & set(world.members)) == 2


@invariant
def only_members_take_part(world: World) -> bool:
    named = [c.holder for c in world.contracts.values() if c.holder is not None]
    named += [name for m in world.motions.values() for name in [m.subject, *m.votes]]
    return all(name in world.members for name in named)


@invariant
def open_grants_are_covered(world: World) -> bool:
    return free_funds(world) >= 0


@invariant
def carried_motions_had_a_quorum_and_a_majority(world: World) -> bool:
    return all(2 * (d["ayes"] + d["noes"]) > d["roll"] and d["ayes"] > d["noes"] for d in world.minutes)


@metric
def purses(world: World) -> dict[str, int]:
    return {name: member.purse for name, member in world.members.items()}


@metric
def treasury(world: World) -> int:
    return world.treasury


@example
def a_grant_needs_a_quorum(sim: Sim) -> None:
    assert sim.act("bert", "move", kind="grant", subject="cora", amount=30).ok
    assert sim.act("ivo", "move", kind="grant", subject="june", amount=30).ok
    assert all(sim.act(name, "vote", motion=1, aye=True).ok for name in ("alma", "cora", "hild"))
    sim.tick(5)
    assert sim.world.members["cora"].purse == 70 and sim.world.members["june"].purse == 40
