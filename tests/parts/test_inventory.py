"""Inventories: whole units, all accounted for, and secret."""

import random
from collections import Counter

import pytest

import worldcode

STORE = """
import copy
from worldcode.parts import Inventory
class World(Record):
    store: Inventory = Inventory()
@setup
def begin(world, ctx):
    for name in "abc":
        world.store.open(name, public=name == "c")
        world.store.produce(name, "fish", 3)
@agents
def who(world): return ["a", "b"]
@action(free=999)
def call(world, ctx, method: str, args: list[str | int]): getattr(world.store, method)(*args)
@invariant
def counted(world):
    store = world.store
    return all(store.total(good) == made - store.consumed.get(good, 0) for good, made in store.produced.items())
"""


def reference(stocks, method, args):
    """Applies the call to plain Counters, and says whether it was allowed."""
    if method == "open":
        return args[0] not in stocks and stocks.setdefault(args[0], Counter()) is not None
    if method == "close":
        if allowed := args[0] != args[1] and set(args) <= set(stocks):
            stocks[args[1]] += stocks.pop(args[0])
        return allowed
    *names, good, units = args
    if units < 0 or not set(names) <= set(stocks) or (method != "produce" and stocks[names[0]][good] < units):
        return False
    stocks[names[0]][good] += units if method == "produce" else -units
    if method == "transfer":
        stocks[names[1]][good] += units
    return True


def test_random_calls_do_what_plain_counters_do(start):
    draw, calls = random.Random(2), []
    for method in draw.choices(["open", "close", "produce", "consume", "transfer"], [2, 1, 5, 3, 6], k=300):
        names = draw.choices("abcd", k=2 if method in ("close", "transfer") else 1)
        goods = [] if method in ("open", "close") else [draw.choice(["fish", "rope"]), draw.randint(-1, 4)]
        calls.append({"method": method, "args": names + goods})
    main, stocks = start(STORE), {name: Counter(fish=3) for name in "abc"}
    summary = main.run(1, actions=[{"tick": 1, "agent": "a", "action": "call", "args": call} for call in calls])
    assert min(summary.ok, summary.refused) > 50
    expected = ["ok" if reference(stocks, **call) else "refused" for call in calls]
    assert [row["status"] for row in main.actions()] == expected
    held = {name: stock["goods"] for name, stock in main.state()["store"]["stocks"].items()}
    assert held == {name: dict(+goods) for name, goods in stocks.items()}


FORGERIES = [
    "store.stocks['a'].goods['fish'] += 1",
    "store.stocks['b'].owner = 'a'",
    "store.stocks['z'] = copy.copy(store.stocks['a'])",
    "store.produced['fish'] = 0",
    "world.store = Inventory()",
    "store.produce('a', 'fish', 0.5)",
    "store.produce('a', 7)",
    "Inventory.produce(Fake(), 'a', 'fish')",
    "Inventory.close(Fake(), 'a', 'b')",
    "store.goods('a')['fish'] = 9; assert store.count('a', 'fish') == 9",
]


def test_only_its_methods_change_it_and_only_an_owner_sees_a_stock(start):
    source = f"""{STORE}
class Shelf(Record):
    goods: dict[str, int] = {{}}
class Fake(Record):
    produced: dict[str, int] = {{}}
    @property
    def stocks(self): return {{"a": Shelf(), "b": Shelf()}}
    def goods(self, name): return {{}}
@view
def look(world, ctx): return world.store if ctx.actor == "a" else world.store.count("a", "fish")
"""
    for number, forgery in enumerate(FORGERIES):
        source += f"@action(free=1)\ndef forge{number}(world, ctx):\n    store = world.store\n    {forgery}\n"
    main = start(source)
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": f"forge{n}"} for n in range(len(FORGERIES))])
    assert [row["status"] for row in main.actions()] == ["fault"] * len(FORGERIES)
    assert main.state_hash() == main.state_hash(at=0)
    fish = {"goods": {"fish": 3}}
    assert main.view("a") == {
        "stocks": {"a": {**fish, "owner": "a"}, "b": {"owner": "b"}, "c": {**fish, "owner": None}}
    }
    with pytest.raises(worldcode.WorldError, match=r"reads the secret store\.stocks\.a\.goods"):
        main.view("b")
