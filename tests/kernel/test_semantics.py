"""Semantics 1, as the kernel adds to it: fuel, random streams and the words of refusals. Programs keep their parts."""

from contextlib import closing

import pytest

from support.harness import PRELUDE
from worldcode.engine.engine import Engine
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Stopped, Worker
from worldcode.kernel import policies, transition
from worldcode.kernel.artifacts.state import artifacts_of
from worldcode.kernel.features import load_program
from worldcode.kernel.gate import examples
from worldcode.kernel.worker import FEATURES
from worldcode.protocol.inputs import act
from worldcode_vm import SEMANTICS, meter
from worldcode_vm.limits import Limits

WORLD = """
from worldcode.parts import Workshop
class Box(Record):
    coins: Secret[int] = 1
    def visible_to(self, world, agent, field): return agent == "a"
class World(Record):
    own: dict[str, Box] = {"a": Box(), "b": Box()}
    workshop: Workshop = Workshop()
@agents
def who(world): return ["a", "b"]
@action
def shout(world, ctx): ctx.emit("x" * 640, to=["a", "b"], numbers=list(range(100)))
@action
def show(world, ctx): ctx.emit("look", to="a", boxes=world.own)
@action
def petition(world, ctx): require(False, [ctx.propose("X = 1" * 64, "why"), len(ctx.proposals)])
@action(free=1)
def roll(world, ctx): require(False, ctx.random.randrange(10**6))
@action(when=lambda world, ctx: ctx.actor == "a")
def give(world, ctx, to: Agent, coins: Annotated[list[int], Field(max_length=2)] = []): pass
@game_master
def judge(world, ctx, text): return ruling(text, acts=act("give", to=text))
@view
def look(world, ctx): return world.own
@policy
def mind(seen, ctx):
    ctx.memory["seen"] = [seen, ctx.events, ctx.params]
    return [act("roll"), act("give", to="b", coins=list(range(50)))]
@metric
def many(world): return {n: n for n in range(10)}
@artifact(sensors={"level": (0, 1)}, actuators={"flow": (0, 1)}, threshold=0.5)
def pump(world, ctx, machine): pass
@artifact_property(of="pump")
def is_gentle(before, after): return after["flow"] < 0.9
@trial(of="pump")
def a_week(machine, random): return [machine.run(level=random.random())["flow"] for _ in range(7)]
"""
TICKS = [
    ([], (22, [])),
    ([act("a", "shout")], (258, ["ok"])),
    ([act("a", "show")], (47, ["ok"])),
    ([act("a", "petition")], (44, ["['81f10792b0f3', 1]"])),
    (
        [act("a", "roll"), act("b", "roll"), act("a", "roll")],
        (24, ["461584", "286881", "roll is allowed 1 time a tick"]),
    ),
    (
        [act("a", "give", {"to": "b"}), act("a", "shout"), act("b", "give")],
        (25, ["ok", "only one main action is allowed a tick", "give is not available now"]),
    ),
    (
        [act("a", "give"), act("c", "give"), act("b", "sing")],
        (23, ["give needs the argument to", "there is no agent 'c'", "there is no action 'sing'"]),
    ),
    ([act("a", "give", {"to": "c"})], (23, ["to must name an agent, and there is no 'c'"])),
    ([act("a", "give", {"to": "b", "coins": [1, 2, 3]})], (23, ["coins must have a length of at most 2, not 3"])),
    ([act("a", "give", {"to": "b", "coins": ["1"]})], (24, ["coins[0] must be int, not str"])),
    ([act("a", "give", {"too": "b"})], (23, ["give has no argument 'too'"])),
    (
        [act("a", "attempt", {"text": "b"}), act("b", "attempt", {"text": "a"})],
        (73, ["ok", "the game master's ruling could not be applied"]),
    ),
    ([act("a", "attempt")], (22, ["attempt takes only text, of 1 to 2,000 characters"])),
]


@pytest.fixture
def session():
    program = load_program(assemble(PRELUDE + WORLD), FEATURES, print)
    with closing(program), closing(examples.start_session(program, 7, {})) as session:
        yield session
    meter.limits = Limits()


def costed(work, *args):
    before = meter.spent
    result = work(*args)
    return meter.spent - before, result


def test_each_tick_has_its_pinned_fuel_and_outcomes(session):
    def play(acts):
        return [outcome if outcome == "ok" else outcome[1] for outcome in transition.step(session, acts).outcomes]

    assert [costed(play, acts) for acts, _ in TICKS] == [pinned for _, pinned in TICKS]


def test_views_policies_and_artifacts_have_their_pinned_fuel(session):
    kind, call = artifacts_of(session.program).kinds["pump"], session.program.machine.call
    transition.step(session, [act("a", "shout")])
    costs = [
        costed(session.view, "b")[0],
        costed(policies.choose_acts, session, policies.MindAssignment(session, []), ["a"])[0],
        costed(call, lambda: kind.examine("flow = level")[1], (), "action_fuel"),
        costed(call, kind.measure, (kind.compile("flow = level / 2"), 7, False), "action_fuel"),
        costed(call, kind.measure, (kind.compile("flow = level / 2"), 7, True), "action_fuel"),
    ]
    assert costs == [
        13,
        572,
        (305, "it breaks the property is_gentle: with level = 1.0, it gives flow = 1.0"),
        (171, {"a_week": 0.14154980121441826}),
        (285, {"a_week": 0.11454922576484852}),
    ]


def test_a_program_of_later_semantics_is_refused_by_name():
    later = assemble(PRELUDE + WORLD) | {"semantics": SEMANTICS + 1, "limits": {"a_new_limit": 1}}
    with Worker() as worker, pytest.raises(Stopped, match=rf"has semantics {SEMANTICS + 1}.*\nhint: upgrade"):
        Loaded(worker, later)


def test_a_program_keeps_its_own_parts_through_a_patch_that_adds_another():
    source = f"""{PRELUDE}
from worldcode.parts import Ledger
class World(Record):
    ledger: Ledger = Ledger()
@metric
def total(world): return world.ledger.total()
"""
    stored = assemble(source)
    stored["modules"]["worldcode.parts.ledger"] += "\n    def total(self): return 42\n"
    patched = assemble(source.replace("import Ledger", "import Interest, Ledger"), base=stored)
    with Worker() as worker:
        for program, total in ((stored, 42), (patched, 42), (assemble(source), 0)):
            step = Engine(Loaded(worker, program)).step([{"kind": "setup", "seed": 0, "params": {}}])
            assert step.read("metrics", {}) == {"total": total}
