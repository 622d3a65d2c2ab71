"""The call market, against a reference that tries every price."""

import random
from collections import Counter
from fractions import Fraction
from math import ceil, floor

import pytest

import worldcode

TRADERS = "abcdefg"
FAIR = f"""
import copy
from worldcode.parts import CallMarket, Inventory, Ledger
class World(Record):
    ledger: Ledger = Ledger()
    store: Inventory = Inventory()
    market: CallMarket = CallMarket()
@setup
def begin(world, ctx):
    world.market.open(world.ledger, world.store, "fish")
    for name in {TRADERS!r}:
        world.ledger.open(name, 10_000)
        world.store.open(name)
        world.store.produce(name, "fish", 1_000)
@agents
def who(world): return ["a", "b"]
def holdings(world):
    return {{name: [world.ledger.balance(name), world.store.count(name, "fish")] for name in world.ledger.accounts}}
@action(free=999)
def order(world, ctx, trader: str, side: str, units: int, limit: int):
    getattr(world.market, side)(world.ledger, world.store, trader, units, limit)
class Lot(Record):
    drawn: int
    def randrange(self, stop): return self.drawn
@action(free=999)
def call(world, ctx, orders: list[tuple[str, str, int, int]], lot: int | None = None):
    before = holdings(world)
    for placed in orders: order(world, ctx, *placed)
    traded = world.market.clear(world.ledger, world.store, ctx.random if lot is None else Lot(lot))
    market = world.market
    ctx.emit("call", before=before, after=holdings(world), traded=traded, price=market.price, volume=market.volume)
"""


def play(branch, action, calls):
    tick = branch.tick + 1
    branch.run(1, actions=[{"tick": tick, "agent": "a", "action": action, "args": args} for args in calls])
    return [row["data"] for row in branch.events() if row["tick"] == tick]


def wanted(book, side, keep):
    return sum(units for way, units, limit in book.values() if way == side and keep(limit))


def volume_at(book, price):
    return min(wanted(book, "buy", price.__le__), wanted(book, "sell", price.__ge__))


def share(book, trader, volume):
    """What is left after better limits, pro rata among equal ones."""
    side, units, limit = book[trader]
    left = max(volume - wanted(book, side, limit.__lt__ if side == "buy" else limit.__gt__), 0)
    return min(units, Fraction(left * units, wanted(book, side, limit.__eq__)))


def test_random_books_clear_as_the_reference_says(start):
    draw = random.Random(3)
    books = [
        [
            (draw.choice(TRADERS), draw.choice(["buy", "sell"]), draw.randint(1, 5), draw.randint(1, dearest))
            for _ in range(draw.randint(0, 12))
        ]
        for dearest in [2, 4, 20] * 40
    ]
    results = play(start(FAIR), "call", [{"orders": orders} for orders in books])
    price, rationed = None, 0
    for orders, result in zip(books, results, strict=True):
        book = {trader: terms for trader, *terms in orders}  # the last one stands
        volume = max(volume_at(book, cents) for cents in range(1, 21))
        stable = [
            cents
            for cents in range(1, 21)
            if volume_at(book, cents) == volume
            and max(wanted(book, "buy", cents.__lt__), wanted(book, "sell", cents.__gt__)) <= volume
        ]
        price = (stable[0] + stable[-1]) // 2 if volume else price
        assert (result["volume"], result["price"]) == (volume, price)
        traded = Counter(result["traded"])
        assert sum(traded.values()) == 0 and (+traded).total() == volume
        for trader, (side, _, _) in book.items():
            fair = share(book, trader, volume)
            assert traded[trader] * (1 if side == "buy" else -1) in (floor(fair), ceil(fair))
            rationed += fair != floor(fair)
        for name, (cents, fish) in result["before"].items():
            assert result["after"][name] == [cents - traded[name] * (price or 0), fish + traded[name]]
    assert rationed > 20


def test_the_last_unit_goes_by_lot_whoever_came_first(start):
    orders = [("a", "buy", 1, 5), ("b", "buy", 1, 5), ("c", "buy", 2, 5), ("d", "sell", 1, 5)]
    calls = [{"orders": given, "lot": lot} for given in (orders, orders[::-1]) for lot in range(8)]
    results = [result["traded"] for result in play(start(FAIR), "call", calls)]
    assert results[:8] == results[8:]
    assert Counter(trader for traded in results[:8] for trader in traded) == {"a": 2, "b": 2, "c": 4, "d": 8}


FAILURES = {
    "market.buy(ledger, store, 'c', 2, 5_001)": "refused",
    "market.sell(ledger, store, 'a', 1_001, 1)": "refused",  # and its bid still stands
    "market.buy(ledger, store, 'c', 0, 1)": "refused",
    "market.buy(ledger, store, 'c', 1, 0)": "refused",
    "market.buy(ledger, store, 'fish market', 1, 1)": "refused",
    "store.open('y'); store.produce('y', 'fish'); market.sell(ledger, store, 'y', 1, 1)": "refused",
    "market.open(ledger, store, 'rope')": "refused",
    "ledger.transfer('fish market', 'c', 1); market.clear(ledger, store, ctx.random)": "refused",
    "store.consume('fish market', 'fish'); market.clear(ledger, store, ctx.random)": "refused",
    "market.buy(ledger, store, 'c', 1, 1.5)": "fault",
    "market.buy(Fake(), store, 'c', 1, 1)": "fault",
    "market.cancel(ledger, Fake(), 'b')": "fault",
    "CallMarket.cancel(Fake(), ledger, store, 'a')": "fault",
    "market.orders['a'].limit += 1": "fault",
    "market.orders['c'] = copy.copy(market.orders['a'])": "fault",
    "market.orders.clear()": "fault",
    "market.price = 1": "fault",
    "world.market = CallMarket()": "fault",
}


def test_orders_are_escrowed_sealed_and_secret(start):
    source = f"""{FAIR}
class Fake(Record):
    orders: dict[str, int] = {{}}
    accounts: list[str] = ["c"]
    def transfer(self, *args): pass
@view
def look(world, ctx): return world.market.orders if ctx.actor == "a" else world.market.orders["a"].limit
"""
    for number, line in enumerate(FAILURES):
        source += f"@action(free=1)\ndef f{number}(world, ctx):\n"
        source += f"    market, ledger, store = world.market, world.ledger, world.store\n    {line}\n"
    main = start(source)
    bid = {"trader": "a", "side": "buy", "units": 3, "limit": 7}
    play(main, "order", [bid, {"trader": "b", "side": "sell", "units": 2, "limit": 5}])
    assert main.state()["ledger"]["accounts"]["fish market"]["cents"] == 21
    assert main.state()["store"]["stocks"]["fish market"]["goods"] == {"fish": 2}
    assert main.view("a") == {"a": bid, "b": {"trader": "b"}}
    with pytest.raises(worldcode.WorldError, match=r"reads the secret market\.orders\.a\.limit"):
        main.view("b")
    main.run(1, actions=[{"tick": 2, "agent": "a", "action": f"f{n}"} for n in range(len(FAILURES))])
    assert [row["status"] for row in main.actions()][2:] == list(FAILURES.values())
    assert main.state_hash() == main.state_hash(at=1)
