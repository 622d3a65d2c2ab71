"""Interest: the APY to the cent, paid by someone, with nothing rounded away."""

import random
from decimal import Decimal, localcontext

import pytest

BANK = """
from worldcode.parts import Interest, Ledger
class World(Record):
    ledger: Ledger = Ledger()
    interest: Interest = Interest()
@setup
def begin(world, ctx):
    world.ledger.open("bank", 10**22)
    world.ledger.open("a", 1_000_00)
    world.ledger.open("b", 1_000_00)
    world.ledger.open("pauper", 15)
@agents
def who(world): return ["a"]
@view
def look(world, ctx): return world.interest
@action(free=99)
def save(world, ctx, name: str, deposits: list[int], apy: float, periods: int):
    world.ledger.open(name)
    for cents in deposits:
        world.ledger.transfer("bank", name, cents)
        before = world.ledger.balance(name)
        paid = world.interest.accrue(world.ledger, "bank", [name, name], apy, periods)
        assert paid == {name: world.ledger.balance(name) - before}
"""


def play(branch, action, calls):
    branch.run(1, actions=[{"tick": branch.tick + 1, "agent": "a", "action": action, "args": args} for args in calls])
    return {name: account["cents"] for name, account in branch.state()["ledger"]["accounts"].items()}


@pytest.mark.slow
def test_a_year_gives_the_apy_and_deposits_compound_exactly(start):
    draw = random.Random(1)
    years = [(10_000_00, 350, 365), (29, 350, 365), (10**18, 350, 12), (1_00, 0, 12), (1_00, 700, 1), (2_00, 50, 52)]
    years += [(draw.randrange(10 ** draw.randint(1, 12)), draw.randrange(3_000), 4) for _ in range(8)]
    calls = [
        {"name": f"s{at}", "deposits": [cents] + [0] * (periods - 1), "apy": points / 10_000, "periods": periods}
        for at, (cents, points, periods) in enumerate(years)
    ]
    deposits = [draw.randrange(50_00) for _ in range(30)]
    held = play(start(BANK), "save", [*calls, {"name": "steady", "deposits": deposits, "apy": 0.035, "periods": 365}])
    assert held["s0"] == 10_350_00
    assert [held[call["name"]] for call in calls] == [cents * (10_000 + points) // 10_000 for cents, points, _ in years]
    with localcontext(prec=60):
        exact = sum(cents * Decimal("1.035") ** (Decimal(30 - day) / 365) for day, cents in enumerate(deposits))
    assert held["steady"] == int(exact)
    assert sum(held.values()) == 10**22 + 2_000_15


FAILURES = {
    "interest.accrue(ledger, 'pauper', ['a', 'b'], 0.035)": "refused",  # it could pay the first
    "interest.accrue(ledger, 'bank', ['a', 'nobody'], 0.035)": "refused",
    "interest.accrue(ledger, 'bank', ['a'], -0.01)": "fault",
    "interest.accrue(ledger, 'bank', ['a'], 0.035, 0)": "fault",
    "interest.accrue(Fake(), 'bank', ['a'], 0.035)": "fault",
    "Interest.accrue(Fake(), ledger, 'bank', ['a'], 0.035)": "fault",
    "interest.carried['a'] = 10**30": "fault",
    "world.interest = Interest()": "fault",
}


def test_it_pays_all_or_none_and_cannot_be_forged_or_read(start):
    source = f"""{BANK}
class Fake(Record):
    carried: dict[str, int] = {{}}
    def balance(self, name): return 10**9
    def transfer(self, payer, payee, cents): pass
@action
def accrue(world, ctx): world.interest.accrue(world.ledger, "bank", ["a"], 0.035)
"""
    for number, line in enumerate(FAILURES):
        source += f"@action(free=1)\ndef f{number}(world, ctx):\n    ledger, interest = world.ledger, world.interest\n"
        source += f"    {line}\n"
    main = start(source)
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": f"f{n}"} for n in range(len(FAILURES))])
    assert [row["status"] for row in main.actions()] == list(FAILURES.values())
    assert main.state_hash() == main.state_hash(at=0)
    assert play(main, "accrue", [{}])["a"] == 1_000_09
    assert main.state()["interest"]["carried"]["a"] > 0 and main.view("a") == {}
