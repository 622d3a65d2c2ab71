"""A district hospital: three wards, one waiting list, a nursing rota and a budget."""

from typing import Annotated, Literal

from worldcode.lang import (
    Agent,  # noqa: F401  (patches use it)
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

WardName = Literal["medical", "surgical", "rehab"]
Count = Annotated[int, Field(ge=0)]
BEDS_PER_NURSE = 3
BED_PRICE = 30
WAGE = 2


class Staff(Record):
    role: Literal["director", "doctor", "nurse"] = "nurse"
    pay: Count = 0
    leave_until: Count = 0


class Patient(Record):
    need: WardName = "medical"
    urgency: Annotated[int, Field(ge=1, le=3)] = 1
    referred: Count = 0
    stay: Count = 3


class Ward(Record):
    beds: Annotated[int, Field(ge=1, le=6)] = 2
    funds: Count = 40
    inpatients: list[int] = []
    rota: list[str] = []


class World(Record):
    staff: dict[str, Staff] = {}
    wards: dict[str, Ward] = {}
    patients: dict[int, Patient] = {}
    waiting: list[int] = []
    referrals: Count = 0
    departed: Count = 0
    reserve: Count = 100
    granted: Count = 220
    spent: Count = 0


def register(world, ctx, need, urgency):
    world.referrals += 1
    world.patients[world.referrals] = Patient(need=need, urgency=urgency, referred=ctx.tick, stay=2 + urgency)
    world.waiting.append(world.referrals)


def has_role(world, name, role):
    return world.staff[name].role == role


def has_room(ward):
    return len(ward.inpatients) < min(ward.beds, BEDS_PER_NURSE * len(ward.rota))


def release(world, name):
    for ward in world.wards.values():
        if name in ward.rota:
            require(len(ward.inpatients) <= BEDS_PER_NURSE * (len(ward.rota) - 1), "the ward would be unsafe")
            ward.rota.remove(name)


@setup
def open_hospital(world, ctx):
    world.staff["dana"] = Staff(role="director")
    for name in ["carl", "cleo"]:
        world.staff[name] = Staff(role="doctor")
    for name in ["nia", "noor", "ned", "nell"]:
        world.staff[name] = Staff()
    for ward, nurse in [("medical", "nia"), ("surgical", "noor"), ("rehab", "ned")]:
        world.wards[ward] = Ward(rota=[nurse])
    for need, urgency in [("medical", 1), ("medical", 2), ("surgical", 3), ("rehab", 1), ("medical", 1)]:
        register(world, ctx, need, urgency)


@agents
def everyone(world):
    return list(world.staff)


@action
def refer(world, ctx, need: WardName, urgency: Annotated[int, Field(ge=1, le=3)]):
    """Put a new patient on the waiting list."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(len(world.waiting) < 12, "the list is closed")
    register(world, ctx, need, urgency)


@action
def admit(world, ctx, patient: int):
    """Give a waiting patient a staffed bed."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(patient in world.waiting, "not waiting")
    ward = world.wards[world.patients[patient].need]
    require(has_room(ward), "no staffed bed")
    world.waiting.remove(patient)
    ward.inpatients.append(patient)


@action
def discharge(world, ctx, patient: int):
    """Send a recovered patient home."""
    require(has_role(world, ctx.actor, "doctor"), "doctors only")
    require(patient in world.patients, "no such patient")
    ward = world.wards[world.patients[patient].need]
    require(patient in ward.inpatients, "not an inpatient")
    require(world.patients[patient].stay == 0, "not yet well")
    ward.inpatients.remove(patient)
    del world.patients[patient]
    world.departed += 1


@action
def join_rota(world, ctx, ward: WardName):
    """Move to a ward's rota."""
    require(has_role(world, ctx.actor, "nurse"), "nurses only")
    require(world.staff[ctx.actor].leave_until <= ctx.tick, "you are on leave")
    release(world, ctx.actor)
    world.wards[ward].rota.append(ctx.actor)


@action
def take_leave(world, ctx, days: Annotated[int, Field(ge=1, le=5)]):
    """Come off the rota for some days."""
    require(has_role(world, ctx.actor, "nurse"), "nurses only")
    release(world, ctx.actor)
    world.staff[ctx.actor].leave_until = ctx.tick + days


@action
def allocate(world, ctx, ward: WardName, amount: Annotated[int, Field(ge=1, le=100)]):
    """Move money from the reserve to a ward."""
    require(has_role(world, ctx.actor, "director"), "director only")
    require(amount <= world.reserve, "the reserve is short")
    world.reserve -= amount
    world.wards[ward].funds += amount


@action
def open_bed(world, ctx, ward: WardName):
    """Buy a bed from the ward's funds."""
    require(has_role(world, ctx.actor, "director"), "director only")
    unit = world.wards[ward]
    require(unit.beds < 6 and unit.funds >= BED_PRICE, "no space or no money")
    unit.funds -= BED_PRICE
    world.spent += BED_PRICE
    unit.beds += 1


@rule
def treat(world, ctx):
    for ward in world.wards.values():
        for pid in ward.inpatients:
            world.patients[pid].stay = max(0, world.patients[pid].stay - 1)


@rule
def payroll(world, ctx):
    for ward in world.wards.values():
        for name in ward.rota:
            wage = min(WAGE, ward.funds)
            ward.funds -= wage
            world.staff[name].pay += wage


@rule(every=3)
def arrivals(world, ctx):
    if len(world.waiting) < 12:
        register(world, ctx, ctx.random.choice(list(world.wards)), ctx.random.randint(1, 3))


@rule(every=7)
def block_grant(world, ctx):
    world.reserve += 50
    world.granted += 50


@view
def board(world, ctx):
    return {
        "me": world.staff[ctx.actor],
        "reserve": world.reserve,
        "wards": world.wards,
        "next": [p for p in world.waiting if has_room(world.wards[world.patients[p].need])],
        "well": [p for w in world.wards.values() for p in w.inpatients if world.patients[p].stay == 0],
    }


@policy
def routine(seen, ctx):
    role = seen["me"]["role"]
    if role == "doctor" and seen["well"]:
        return act("discharge", patient=ctx.random.choice(seen["well"]))
    if role == "doctor" and seen["next"]:
        return act("admit", patient=ctx.random.choice(seen["next"]))
    if role == "director" and seen["reserve"] >= 20:
        return act("allocate", ward=min(seen["wards"], key=lambda w: seen["wards"][w]["funds"]), amount=20)
    if role == "nurse" and not any(ctx.actor in w["rota"] for w in seen["wards"].values()):
        return act("join_rota", ward="medical")
    return None


@invariant
def books_balance(world):
    held = sum(w.funds for w in world.wards.values()) + sum(s.pay for s in world.staff.values())
    return world.reserve + held + world.spent == world.granted


@invariant
def nobody_lost(world):
    placed = list(world.waiting) + [p for w in world.wards.values() for p in w.inpatients]
    return sorted(placed) == sorted(world.patients) and len(placed) + world.departed == world.referrals


@invariant
def wards_safe(world):
    return all(len(w.inpatients) <= min(w.beds, BEDS_PER_NURSE * len(w.rota)) for w in world.wards.values())


@invariant
def rota_sound(world):
    names = [n for w in world.wards.values() for n in w.rota]
    return len(names) == len(set(names)) and all(world.staff[n].role == "nurse" for n in names)


@metric
def waiting_list(world):
    return len(world.waiting)


@example
def admission_to_discharge(sim):
    assert sim.act("carl", "admit", patient=1).ok
    assert not sim.act("nia", "take_leave", days=2).ok
    sim.tick(4)
    assert sim.act("cleo", "discharge", patient=1).ok
