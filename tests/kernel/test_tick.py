"""What each decorator means, and the order of a tick."""

import pytest

import worldcode

LOG = """
class World(Record):
    log: list[str] = []
    names: list[str] = ["a", "b", "c"]

@agents
def who(world): return world.names

@action
def note(world, ctx, text: str = ""): world.log.append(ctx.actor + text)
"""


def line(agent, action, tick=1, **args):
    return {"tick": tick, "agent": agent, "action": action, "args": args}


def reasons(branch):
    return [row["reason"] for row in branch.actions()]


def test_actions_then_rules_in_source_order_then_metrics_and_done(start):
    main = start(
        LOG
        + """
@setup
def begin(world, ctx, first: str = "setup"): world.log.append(f"{first} {ctx.tick} {ctx.actor}")
@rule(every=2)
def z(world, ctx): world.log.append(f"z{ctx.tick}")
@rule
def y(world, ctx): world.log.append(f"y{ctx.tick}")
@metric
def size(world): return len(world.log)
@metric
def parts(world): return {"half": len(world.log) / 2, 7: None, "odd": len(world.log) % 2 == 1}
@done
def over(world): return "y3" in world.log
""",
        params={"first": "go"},
    )
    summary = main.run(10, actions=[line("b", "note", tick=2)])
    assert (summary.tick, summary.done, summary.ok) == (3, True, 1)
    assert main.state()["log"] == ["go 0 None", "y1", "b", "z2", "y2", "y3"]
    assert main.metrics()[2] == {"tick": 2, "size": 5, "parts.half": 2.5, "parts.7": None, "parts.odd": 1}
    assert main.run(1).ticks == 0


def test_one_main_action_beside_the_free_ones(start):
    main = start(LOG + "@action(free=2)\ndef wave(world, ctx): world.log.append('wave')\n")
    names = ["wave", "note", "wave", "wave", "note", "fly"]
    main.run(2, actions=[*(line("a", name) for name in names), line("z", "note"), line("a", "wave", tick=2)])
    assert main.state()["log"] == ["wave", "a", "wave", "wave"]
    assert reasons(main)[3:7] == [
        "wave is allowed 2 times a tick",
        "only one main action is allowed a tick",
        "there is no action 'fly'",
        "there is no agent 'z'",
    ]


def test_when_is_judged_as_the_action_applies_and_an_agent_offered_nothing_is_not_asked(start, capfd):
    main = start("""
        class World(Record):
            taken: int = 0
        @agents
        def who(world): return ["a", "b", "c"]
        @action(when=lambda world, ctx: ctx.actor != "c" and ctx.tick == 2 and not world.taken)
        def take(world, ctx): world.taken += 1
        @policy
        def grab(seen, ctx):
            print("asked")
            return act("take")
    """)
    summary = main.run(3)
    assert (summary.ok, summary.refused, main.state()) == (1, 1, {"taken": 1})
    assert "take is not available now" in reasons(main)
    assert capfd.readouterr().err.splitlines() == [f"[tick 2, policy grab, {name}] asked" for name in "ab"]


def test_print_is_tagged_with_tick_and_call(start, capfd):
    source = """
print("once")
@action
def shout(world, ctx): print("hey", 1)
@rule
def clock(world, ctx):
    print("\\x1b[2J")
    assert ctx.tick < 2
"""
    main = start(LOG + source)
    with pytest.raises(worldcode.WorldError):
        main.run(2, actions=[line("b", "shout")])
    assert capfd.readouterr().err.splitlines() == [
        "[loading] once",
        "[tick 1, action shout, b] hey 1",
        "[tick 1, rule clock] \\x1b[2J",
        "[tick 2, rule clock] \\x1b[2J",
    ]


@pytest.mark.parametrize(
    ("ending", "status"),
    [("require(False, 'no')", "refused"), ("1 // 0", "fault"), ("while True: pass", "fault")],
)
def test_a_failed_action_leaves_no_trace(start, ending, status):
    main = start(
        f"""
        class Box(Record):
            n: int = 0
        class World(Record):
            boxes: dict[str, Box] = {{"a": Box(), "b": Box(), "c": Box()}}
            tags: set[str] = {{"x", "y"}}
            row: list[int] = [3, 1, 2]
        @agents
        def who(world): return list(world.boxes)
        @action
        def wreck(world, ctx):
            world.boxes["c"].n += 1
            world.boxes["d"] = world.boxes.pop("b")
            world.tags.remove("x")
            world.row.sort()
            ctx.emit("wrecked")
            ctx.propose("X = 1", "why not")
            {ending}
        @rule
        def echo(world, ctx): ctx.emit(f"{{list(world.boxes)}} {{list(world.tags)}} {{world.row}} {{ctx.proposals}}")
        """
    )
    summary = main.run(1, actions=[line("a", "wreck")])
    assert (summary.refused, summary.faults) == (status == "refused", status == "fault")
    assert main.state_hash() == main.state_hash(at=0)
    assert [event["text"] for event in main.events()] == ["['a', 'b', 'c'] ['x', 'y'] [3, 1, 2] []"]
    assert main.proposals() == []


ROSTERS = {
    "a key": ("dict[str, int] = {'a': 1, 'b': 1}", "list(world.x)", "del world.x[who]"),
    "an item": ("list[str] = ['a', 'b']", "world.x", "world.x.remove(who)"),
    "a member": ("set[str] = {'a', 'b'}", "sorted(world.x)", "world.x.discard(who)"),
    "a flag": (
        "dict[str, P] = {'a': P(), 'b': P()}",
        "[n for n, p in world.x.items() if p.alive]",
        "world.x[who].alive = False",
    ),
    "a number": (
        "dict[str, P] = {'a': P(), 'b': P()}",
        "[n for n, p in world.x.items() if p.health > 2]",
        "world.x[who].health -= 3",
    ),
    "a dict's number": (
        "dict[str, int] = {'a': 1, 'b': 1}",
        "[n for n, h in world.x.items() if h]",
        "world.x[who] = 0",
    ),
    "a nested list": ("dict[str, list[str]] = {'red': ['a', 'b']}", "world.x['red']", "world.x['red'].remove(who)"),
    "a count": ("int = 3", "['a', 'b'][: world.x] if world.x % 3 == 0 else []", "world.x += 1"),
}


@pytest.mark.parametrize(("field", "roster", "removal"), ROSTERS.values(), ids=ROSTERS)
def test_an_agent_removed_in_a_tick_does_not_act_later_in_it(start, field, roster, removal):
    main = start(f"""
        class P(Record):
            alive: bool = True
            health: int = 5
        class World(Record):
            x: {field}
        @agents
        def present(world): return {roster}
        @action
        def banish(world, ctx, who: Agent): {removal}
    """)
    summary = main.run(1, actions=[line("a", "banish", who="b"), line("b", "banish", who="a")])
    assert (summary.ok, summary.refused) == (1, 1)
    assert any(reason and reason.startswith("there is no agent") for reason in reasons(main))


def test_an_agent_can_be_named_as_soon_as_it_is_born_and_chooses_from_the_next_tick(start):
    source = """
@action(free=1)
def bear(world, ctx): world.names.append("kid")
@action
def greet(world, ctx, who: Agent): world.log.append("hello " + who)
@policy
def live(seen, ctx):
    if ctx.actor == "kid": return act("note", text=str(ctx.tick))
    if ctx.actor == "a" and ctx.tick == 1: return [act("bear"), act("greet", who="kid")]
"""
    main = start(LOG + source)
    main.run(2)
    assert main.state()["log"] == ["hello kid", "kid2"]


def test_a_policy_has_its_own_memory_events_and_outcome(start):
    source = """
@setup
def begin(world, ctx, mood: str = "calm"): ctx.emit("welcome")
@action
def whisper(world, ctx, to: Agent):
    require(ctx.tick < 2, "too late")
    ctx.emit("psst", to=[to, to], sender=ctx.actor)
@action(free=1)
def report(world, ctx, text: str): world.log.append(text)
@policy
def chatter(seen, ctx):
    ctx.memory["asked"] = ctx.memory.get("asked", 0) + 1
    last = ctx.outcome and (ctx.outcome.action, ctx.outcome.ok, ctx.outcome.reason)
    told = act("report", text=f"{ctx.actor} {ctx.memory} {ctx.params} {last} {ctx.events}")
    return [told, act("whisper", to="b")] if ctx.actor == "a" else told
"""
    main = start(LOG + source, params={"mood": "glad"})
    main.run(3)
    log, mood = main.state()["log"], "{'mood': 'glad'}"
    assert f"c {{'asked': 1}} {mood} None [{{'text': 'welcome', 'data': {{}}}}]" in log
    assert f"a {{'asked': 2}} {mood} ('whisper', True, None) []" in log
    assert f"b {{'asked': 2}} {mood} ('report', True, None) [{{'text': 'psst', 'data': {{'sender': 'a'}}}}]" in log
    assert f"c {{'asked': 2}} {mood} ('report', True, None) []" in log
    assert f"a {{'asked': 3}} {mood} ('whisper', False, 'too late') []" in log


def test_a_change_in_one_place_does_not_reshuffle_the_rest(start):
    world = """
        class World(Record):
            order: list[str] = []
            draws: dict[str, float] = {}
        @agents
        def who(world): return [f"p{n}" for n in range(12)]
        @action
        def roll(world, ctx, extra: int = 0):
            for _ in range(extra): ctx.random.random()
            world.order.append(ctx.actor)
            world.draws[f"{ctx.actor}/{ctx.tick}"] = ctx.random.random()
            world.draws[f"{ctx.actor}/{ctx.tick}/luck"] = ctx.random.stream("luck", 1).random()
        @rule
        def weather(world, ctx): world.draws[f"rain/{ctx.tick}"] = ctx.random.random()
        @policy
        def play(seen, ctx): return act("roll")
    """
    main = start(world, seed=3)
    fork, reseeded = main.fork("fork"), main.fork("reseeded", seed=4)
    main.run(2)
    reseeded.run(2)
    fork.run(2, actions=[line("p0", "nothing"), line("p1", "roll", extra=9)], others="minds")
    before, after = main.state(), fork.state()
    assert before["order"][:12] != before["order"][12:] != reseeded.state()["order"][12:]
    before["order"].remove("p0")
    assert after["order"] == before["order"]
    assert [key for key, draw in after["draws"].items() if before["draws"][key] != draw] == ["p1/1"]
    assert len(set(before["draws"].values()) | set(reseeded.state()["draws"].values())) == 100


def test_examples_start_fresh_with_their_own_parameters(run_examples):
    source = """
@setup
def begin(world, ctx, size: int = 3): world.names = world.names[:size]
@action
def tell(world, ctx, to: Agent): ctx.emit("hi", to=to)
@rule
def clock(world, ctx): world.log.append(str(ctx.tick))
@view
def look(world, ctx): return {"log": world.log}
@example(size=2)
def passes(sim):
    assert sim.world.names == ["a", "b"]
    assert sim.act("a", "note").ok and sim.act("a", "tell", to="b").ok
    assert "there is no 'c'" in sim.act("a", "tell", to="c").reason
    sim.tick(2)
    assert sim.view("b") == {"log": ["a", "1", "2"]}
    assert sim.events("b") == [{"text": "hi", "data": {}}] and sim.events("a") == []
@example
def is_fresh(sim): assert sim.world.log == [] and len(sim.world.names) == 3
@example
def fails(sim): assert sim.world.log
@example
def writes(sim): sim.world.log.append("x")
@example(sise=2)
def misspelt(sim): pass
"""
    problems = [problem for of_example in run_examples(LOG + source).values() for problem in of_example]
    assert [problem.call for problem in problems] == ["example fails", "example writes", "example misspelt"]
    assert all(problem.line and problem.hint for problem in problems)
