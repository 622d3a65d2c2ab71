"""An island of fishers, clerks and hotel porters. Fish trade each evening, rent is due on Fridays, and money in the
bank earns 3.5% a year. On day 6 the hotel closes. From this folder:

    worldcode init island
    worldcode run --ticks 100
    worldcode fork income --at main@40 --patch patches/pass_basic_income.py
    worldcode run --ticks 60 --branch income
    worldcode diff main income
    worldcode propose patches/refuse_stale_rent.py
    worldcode propose patches/refuse_stale_rent_by_transfer.py
"""

from statistics import median_low
from typing import Annotated, Literal

from worldcode.lang import (
    Context,
    Field,
    Goal,
    Record,
    Secret,
    Sim,
    act,
    action,
    agents,
    belief,
    brief,
    example,
    goal,
    invariant,
    metric,
    policy,
    require,
    rule,
    setup,
    view,
)
from worldcode.parts import Calendar, CallMarket, Interest, Inventory, Ledger

CLOCK = Calendar(minutes_per_tick=120, ticks_per_day=8, first_minute=8 * 60)
WAGES = {"clerk": 12_00, "porter": 10_00}  # cents a shift; a fisher keeps the catch
RENT = 180_00
APY = 0.035
SHOCK_DAY = 6

Job = Literal["fisher", "clerk", "porter"]
Fish = Annotated[int, Field(ge=1, le=20)]
Price = Annotated[int, Field(ge=1, le=200_00)]


class Resident(Record):
    job: Job | None = None
    hungry: bool = False
    arrears: Secret[Annotated[int, Field(ge=0)]] = 0


class World(Record):
    residents: dict[str, Resident] = {}
    vacancies: dict[str, Annotated[int, Field(ge=0)]] = {}
    rent_billed: int = 0
    ledger: Ledger = Ledger()
    interest: Interest = Interest()
    pantries: Inventory = Inventory()
    market: CallMarket = CallMarket()


def open_for_business(world: World, people: int) -> None:
    world.ledger.open("treasury", 50_000_00 * people, public=True)  # it pays the wages
    world.ledger.open("bank", 50_000_00 * people)
    world.ledger.open("landlord")
    world.market.open(world.ledger, world.pantries, "fish")


def move_in(world: World, name: str, resident: Resident, savings: int, fish: int) -> None:
    world.residents[name] = resident
    world.ledger.open(name, savings)
    world.pantries.open(name)
    world.pantries.produce(name, "fish", fish)


@setup
def found(world: World, ctx: Context, residents: Annotated[int, Field(ge=1)] = 10) -> None:
    open_for_business(world, residents)
    jobs: list[Job] = ["fisher", "clerk", "porter"]
    world.vacancies = dict.fromkeys(jobs, 1 + residents // 50)
    for number in range(residents):
        savings = round(150_00 * ctx.random.lognormvariate(0, 0.8))
        move_in(world, f"r{number}", Resident(job=jobs[number % 3]), savings, fish=2)


@agents
def islanders(world: World) -> list[str]:
    return list(world.residents)


def in_working_hours(world: World, ctx: Context) -> bool:
    return CLOCK.minute(ctx.tick) < 16 * 60


@action(when=in_working_hours)
def work(world: World, ctx: Context) -> None:
    """Work a shift. A fisher usually catches a fish. With no job you fish from the shore, and seldom do."""
    job = world.residents[ctx.actor].job
    if job in WAGES:
        world.ledger.transfer("treasury", ctx.actor, WAGES[job])
    elif ctx.random.random() < (0.65 if job == "fisher" else 0.05):
        world.pantries.produce(ctx.actor, "fish")


@action(when=in_working_hours)
def apply(world: World, ctx: Context, job: Job) -> None:
    """Take a vacant job, and leave any that you have."""
    me = world.residents[ctx.actor]
    require(world.vacancies[job] > 0, f"nobody needs a {job}")
    world.vacancies[job] -= 1
    if me.job:
        world.vacancies[me.job] += 1
    me.job = job


@action
def bid(world: World, ctx: Context, fish: Fish, cents_each: Price) -> None:
    """Offer to buy at this evening's market, at this price or less. It replaces your order."""
    world.market.buy(world.ledger, world.pantries, ctx.actor, fish, cents_each)


@action
def offer(world: World, ctx: Context, fish: Fish, cents_each: Price) -> None:
    """Offer to sell at this evening's market, at this price or more. It replaces your order."""
    world.market.sell(world.ledger, world.pantries, ctx.actor, fish, cents_each)


def hold_market(world: World, ctx: Context) -> None:
    for name, fish in world.market.clear(world.ledger, world.pantries, ctx.random).items():
        ctx.emit(f"you {'bought' if fish > 0 else 'sold'} {abs(fish)} fish at {world.market.price} cents", to=name)


def collect_rent(world: World, ctx: Context) -> None:
    for name, resident in world.residents.items():
        due = RENT + resident.arrears
        paid = min(due, world.ledger.balance(name))
        world.ledger.transfer(name, "landlord", paid)
        world.rent_billed += RENT
        resident.arrears = due - paid
        ctx.emit(f"you paid {paid} cents in rent, and owe {resident.arrears}", to=name)


@rule
def evening(world: World, ctx: Context) -> None:
    if CLOCK.ends_day(ctx.tick):
        hold_market(world, ctx)
        if CLOCK.weekday(ctx.tick) == "Friday":
            collect_rent(world, ctx)


@rule
def night(world: World, ctx: Context) -> None:
    if CLOCK.ends_day(ctx.tick):
        world.interest.accrue(world.ledger, "bank", world.residents, APY)
        for name, resident in world.residents.items():
            resident.hungry = world.pantries.count(name, "fish") == 0
            if not resident.hungry:
                world.pantries.consume(name, "fish")


@rule
def hotel_closes(world: World, ctx: Context) -> None:
    if CLOCK.starts_day(ctx.tick) and CLOCK.day(ctx.tick) == SHOCK_DAY:
        world.vacancies["porter"] = 0
        for resident in world.residents.values():
            if resident.job == "porter":
                resident.job = None
        ctx.emit("the hotel has closed, and every porter is out of work")


@view
def look(world: World, ctx: Context) -> dict:
    return {
        "now": CLOCK.label(ctx.tick + 1),
        "me": world.residents[ctx.actor],
        "savings": world.ledger.balance(ctx.actor),
        "fish": world.pantries.count(ctx.actor, "fish"),
        "order": world.market.orders.get(ctx.actor),
        "fish_price": world.market.price,
        "vacancies": world.vacancies,
    }


@brief
def who_i_am(world: World, ctx: Context) -> Goal:
    return goal(
        "You live on an island. Stay fed, pay your rent and build up your savings.",
        constraints=[
            f"Money is in cents. Savings earn {APY:.1%} a year, and rent of {RENT} is taken on Friday night.",
            f"A day has 8 ticks. The first 4 are shifts, which pay {WAGES}.",
            "After the last tick, the market fills what orders it can at one price, and then you eat one fish.",
        ],
    )


@belief
def as_i_see_it(seen: dict, ctx: Context) -> World:
    """I cannot see anyone else's orders, so I count on no trade."""
    world = World(vacancies=seen["vacancies"])
    open_for_business(world, 1)
    move_in(world, ctx.actor, Resident(**seen["me"]), seen["savings"], seen["fish"])
    match seen["order"]:
        case {"side": "buy", "units": fish, "limit": cents_each}:
            world.ledger.transfer("bank", ctx.actor, fish * cents_each)
            bid(world, ctx, fish, cents_each)
        case {"side": "sell", "units": fish, "limit": cents_each}:
            world.pantries.produce(ctx.actor, "fish", fish)
            offer(world, ctx, fish, cents_each)
    return world


@policy
def get_by(seen: dict, ctx: Context):
    """A fish is worth more to those who have more money, and less to those who have more fish."""
    hour, fish = CLOCK.minute(ctx.tick) // 60, seen["fish"]
    if hour < 16:
        vacant = [job for job, places in seen["vacancies"].items() if places]
        return act("apply", job=ctx.random.choice(vacant)) if vacant and not seen["me"]["job"] else act("work")
    if hour != 20:
        return None
    worth = min((25_00 + seen["savings"] // 20) // (1 + fish) + 1, 200_00)
    if fish > 2:
        return act("offer", fish=min(fish - 2, 20), cents_each=worth)
    limit = min(worth, seen["savings"])
    return act("bid", fish=1, cents_each=limit) if limit else None


@invariant
def rent_is_paid_or_owed(world: World) -> bool:
    return world.ledger.balance("landlord") + arrears(world) == world.rent_billed


@invariant
def orders_are_covered(world: World) -> bool:
    return world.market.is_covered(world.ledger, world.pantries)


@metric
def out_of_work(world: World) -> int:
    return sum(resident.job is None for resident in world.residents.values())


@metric
def hungry(world: World) -> int:
    return sum(resident.hungry for resident in world.residents.values())


@metric
def arrears(world: World) -> int:
    return sum(resident.arrears for resident in world.residents.values())


@metric
def median_savings(world: World) -> int:
    return median_low(world.ledger.balance(name) for name in world.residents)


@metric
def fish_price(world: World) -> int | None:
    return world.market.price


@example
def a_glut_sells_at_the_sellers_price(sim: Sim) -> None:
    assert sim.act("r0", "offer", fish=2, cents_each=4_00).ok
    assert sim.act("r1", "bid", fish=1, cents_each=10_00).ok
    sim.tick(8)
    assert sim.view("r1")["fish_price"] == 4_00
    assert [sim.view(name)["fish"] for name in ("r0", "r1")] == [0, 2]


@example
def porters_lose_their_jobs_for_good(sim: Sim) -> None:
    sim.tick(8 * SHOCK_DAY)
    assert sim.view("r2")["me"]["job"] is None
    assert sim.act("r2", "apply", job="porter").reason == "nobody needs a porter"
