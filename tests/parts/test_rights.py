"""What a caller hands to a sealed part never runs with the part's rights."""

WORLD = """
from worldcode.parts import CallMarket, Facts, Interest, Inventory, Ledger
class World(Record):
    ledger: Ledger = Ledger()
    interest: Interest = Interest()
    store: Inventory = Inventory()
    market: CallMarket = CallMarket()
    facts: Facts = Facts()
@setup
def begin(world, ctx):
    for name in ("bank", "ann"):
        world.ledger.open(name, 1_000_00)
        world.store.open(name)
    world.market.open(world.ledger, world.store, "fish")
    world.market.buy(world.ledger, world.store, "ann", 1, 1)
    world.interest.accrue(world.ledger, "bank", ["ann"], 0.035)
    world.facts.set(ctx, "lit", True, "whether the lamp is lit", ["ann"])
@agents
def who(world): return ["ann"]
@view
def look(world, ctx): return {}
class Fake(Record):
    names: list[str] = []
    strip = property(lambda self: self.names.clear)
    def balance(self, name): return 10**9
"""

# A built-in method has no frame to show whose call it is.
SEALED = "itself may change this"
FORGERIES = {
    "interest.accrue(ledger, 'bank', filter(interest.carried.pop, ['ann']), 0.035)": SEALED,
    "facts.set(ctx, 'lit', False, audience=filter(facts.live['lit'].audience.append, ['bank']))": SEALED,
    "facts.set(ctx, 'new', 1, Fake(names=facts.live['lit'].audience))": "are text",
    "market.is_covered(Fake(), store)": "only with a Ledger",
}
FAIR = [
    "interest.accrue(ledger, 'bank', (name for name in ['ann']), 0.035)",
    "facts.set(ctx, 'one', 1, 'for a name', 'ann')",
    "facts.set(ctx, 'many', 1, 'for what can be read only once', iter(['ann', 'bank']))",
]


def test_arguments_cannot_borrow_its_rights(start):
    source, lines = WORLD, [*FORGERIES, *FAIR]
    for number, line in enumerate(lines):
        source += f"@action(free=1)\ndef f{number}(world, ctx):\n"
        source += "    ledger, interest, store, market = world.ledger, world.interest, world.store, world.market\n"
        source += f"    facts = world.facts\n    {line}\n"
    main = start(source)
    summary = main.run(1, actions=[{"tick": 1, "agent": "ann", "action": f"f{n}"} for n in range(len(lines))])
    assert (summary.faults, summary.ok) == (len(FORGERIES), len(FAIR))
    causes = {fault["code"]: fault["message"] for fault in summary.first_faults}
    for line, cause in FORGERIES.items():
        assert cause in causes[line]
    audiences = {name: fact["audience"] for name, fact in main.state()["facts"]["live"].items()}
    assert audiences == {"lit": ["ann"], "one": ["ann"], "many": ["ann", "bank"]}
