"""The ledger: whole cents, transfers only, conserved, balances secret."""

import pytest

import worldcode

BANK = """
import copy
from worldcode.parts import Ledger
class World(Record):
    ledger: Ledger = Ledger()
@setup
def begin(world, ctx):
    for name in "abc": world.ledger.open(name, 100)
    world.ledger.open("town", 50, public=True)
@agents
def who(world): return ["a", "b", "c"]
@action(free=99)
def pay(world, ctx, to: str, cents: float): world.ledger.transfer(ctx.actor, to, cents)
"""


def balances(branch):
    return {name: account["cents"] for name, account in branch.state()["ledger"]["accounts"].items()}


def test_only_whole_cents_that_the_payer_has_can_move(start):
    main = start(BANK)
    payments = [("b", 30), ("a", 70), ("b", 71), ("b", -1), ("nobody", 1), ("b", 0.5), ("b", 1.0)]
    main.run(
        1, actions=[{"tick": 1, "agent": "a", "action": "pay", "args": {"to": t, "cents": c}} for t, c in payments]
    )
    assert [row["status"] for row in main.actions()] == ["ok"] * 2 + ["refused"] * 3 + ["fault"] * 2
    assert balances(main) == {"a": 70, "b": 130, "c": 100, "town": 50}


def test_money_is_conserved_as_accounts_open_and_close(start):
    main = start(f"""{BANK}
@rule
def churn(world, ctx):
    ledger, stall = world.ledger, f"stall{{ctx.tick}}"
    ledger.open(stall)
    ledger.transfer("a", stall, ledger.balance("a") // 3)
    if ctx.tick > 1: ledger.close(f"stall{{ctx.tick - 1}}", heir="b")
@policy
def spend(seen, ctx): return act("pay", to=ctx.random.choice("abc"), cents=ctx.random.randint(0, 90))
@invariant
def conserved(world): return world.ledger.total() == world.ledger.supply == 350
""")
    summary = main.run(30)
    assert summary.ok and summary.refused and not summary.faults
    assert sum(balances(main).values()) == 350 and list(balances(main))[4:] == ["stall30"]


FORGERIES = [
    "ledger.accounts['a'].cents += 1",
    "ledger.supply += 1",
    "del ledger.accounts['b']",
    "ledger.accounts.clear()",
    "ledger.accounts['z'] = copy.copy(ledger.accounts['a'])",
    "ledger.accounts['b'].owner = 'a'",
    "ledger.open('z', 1)",
    "world.ledger = Ledger()",
    "world.ledger = copy.deepcopy(ledger)",
    "Ledger.transfer(Purse(), 'a', 'b', 0)",
    "Ledger.close(Purse(), 'a', 'b')",
    "Ledger.total(Purse())",
]


def test_nothing_but_a_transfer_changes_a_balance(start):
    source = f"""{BANK}
class Purse(Record):
    cents: int = 9
    def balance(self, name): return 9
    def transfer(self, payer, payee, cents): pass
    @property
    def accounts(self): return {{"a": Purse(), "b": Purse()}}
"""
    for number, forgery in enumerate(FORGERIES):
        source += f"@action(free=1)\ndef forge{number}(world, ctx):\n    ledger = world.ledger\n    {forgery}\n"
    main = start(source)
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": f"forge{n}"} for n in range(len(FORGERIES))])
    assert [row["status"] for row in main.actions()] == ["fault"] * len(FORGERIES)
    assert main.state_hash() == main.state_hash(at=0)


def test_an_agent_cannot_bring_its_own_ledger(start):
    source = (
        "class Box(Record):\n    ledger: Ledger = Ledger()\n@action\ndef bring(world, ctx, boxes: list[Box]): pass\n"
    )
    with pytest.raises(worldcode.WorldError, match="could forge"):
        start(BANK + source)


def test_a_balance_is_its_owners_secret_unless_it_is_public(start):
    main = start(f"""{BANK}
@view
def look(world, ctx):
    ledger = world.ledger
    return ledger.accounts if ctx.actor == "a" else ledger.balance("a") if ctx.actor == "b" else ledger.total()
""")
    shown = {"a": 100, "b": None, "c": None, "town": 50}
    assert {name: found.get("cents") for name, found in main.view("a").items()} == shown
    for agent in "bc":
        with pytest.raises(worldcode.WorldError, match=r"reads the secret ledger\.accounts\.a\.cents") as raised:
            main.view(agent)
        assert raised.value.problems[0].code.startswith("return ledger.accounts")


def test_an_account_or_a_stock_can_be_the_secret_of_an_agent_with_another_name(start):
    main = start("""
        from worldcode.parts import Inventory, Ledger
        class World(Record):
            ledger: Ledger = Ledger()
            barns: Inventory = Inventory()
        @setup
        def begin(world, ctx):
            world.ledger.open("b", 5, owner="a")
            world.barns.open("b", owner="a")
        @agents
        def who(world): return ["a", "b"]
        @view
        def look(world, ctx): return [world.ledger.accounts["b"], world.barns.stocks["b"]]
    """)
    assert main.view("a") == [{"cents": 5, "owner": "a"}, {"goods": {}, "owner": "a"}]
    assert main.view("b") == [{"owner": "a"}] * 2
