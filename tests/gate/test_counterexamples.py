"""Counterexamples are short, blame the right line, and replay as the gate played them."""

import pytest

from worldcode import WorldError
from worldcode.gate import stages

DESK = """
class World(Record):
    tickets: dict[int, str] = {}
    next_id: int = 1
    stamped: list[int] = []
    noise: int = 0
    ok: bool = True

@agents
def everyone(world):
    return ["a", "b", "c"]

@action
def draw(world, ctx):
    world.tickets[world.next_id] = ctx.actor
    world.next_id += 1

@action
def stamp(world, ctx, ticket: int, ink: int = 0):
    require(world.tickets.get(ticket) == ctx.actor, "not yours")
    world.stamped.append(ticket)
    ctx.emit("stamped")

@action
def hum(world, ctx):
    world.noise += 1

@invariant
def is_ok(world):
    return world.ok or world.noise < 0

@rule
def tidy(world, ctx):
    world.ok = world.ok
"""
AUDIT = "@rule(every={})\ndef audit(world, ctx):\n    world.ok = not ({})\n"


def act(agent, action, **args):
    return {"kind": "act", "agent": agent, "action": action} | ({"args": args} if args else {})


@pytest.fixture
def found(monkeypatch):
    """Proposes a patch as if the search had met the given ticks, so that no test depends on the search's luck."""

    def found(branch, patch, ticks, crowd=False):
        def search(gate):
            script = {"seed": 77, "crowd": crowd, "cast": [], "ticks": ticks}
            stages._fail_on(gate, gate.examiner.examine(gate.starts[0], script))
            return {"summary": "the ticks passed"}

        monkeypatch.setattr(stages, "STAGES", [*stages.STAGES[:4], stages.Stage("search", search)])
        proposal = branch.propose(patch)
        assert proposal.counterexample, proposal.decisions[-1]["why"]
        assert proposal.replay_counterexample().is_reproduced
        return proposal

    return found


def blamed(proposal):
    counterexample = proposal.counterexample
    return [problem["code"] for problem in (counterexample["problem"], *counterexample.get("causes", ()))]


def test_noise_goes_though_it_shifts_ids_and_the_phase_of_a_rule(start, found):
    ticks = [[act("a", "draw"), act("c", "hum")] for _ in range(23)]
    ticks += [[act("b", "draw")], [act("c", "stamp", ticket=1)], [act("b", "stamp", ticket=24, ink=900)], [], [], []]
    counterexample = found(start(DESK), AUDIT.format(4, "world.stamped"), ticks).counterexample
    script = counterexample["script"]
    assert script["ticks"] == [[act("b", "draw")], [act("b", "stamp", ticket=1)], [], []]
    assert script["seed"] == counterexample["setup_seed"]


def test_acts_that_must_fall_on_a_rules_tick_move_by_whole_periods(start, found):
    patch = "@action\ndef hum(world, ctx):\n    world.noise = ctx.tick\n" + AUDIT.format(7, "world.noise == ctx.tick")
    ticks = [[act("a", "draw")]] * 699 + [[act("a", "hum")]]
    assert found(start(DESK), patch, ticks).counterexample["script"]["ticks"] == [[]] * 6 + [[act("a", "hum")]]


def test_the_acts_of_policies_are_written_out_and_shrunk(start, found):
    main = start(DESK + '@policy\ndef busy(seen, ctx):\n    return act("draw" if ctx.actor == "b" else "hum")\n')
    script = found(main, AUDIT.format(3, "world.tickets"), [[]] * 9, crowd=True).counterexample["script"]
    assert (script["crowd"], script["ticks"]) == (False, [[act("b", "draw")], [], []])


def test_a_large_crowd_that_is_needed_is_shown_in_part(start, found):
    world = DESK.replace('["a", "b", "c"]', '[f"p{n}" for n in range(100)]')
    main = start(world + '@policy\ndef busy(seen, ctx):\n    return act("hum")\n')
    proposal = found(main, AUDIT.format(1, "world.noise >= 100"), [[]], crowd=True)
    words = proposal.counterexample["steps"][-1]
    assert words.startswith("tick 1: by their policies, p0 does hum(); ") and words.endswith("; and 94 more")
    (tick,) = proposal.replay_counterexample().to_json()["ticks"]
    assert (len(tick["acts"]), tick["more_acts"]) == (40, 60)
    assert tick["acts"][0] == act("p0", "hum") | {"outcome": "ok", "by_policy": True}


def test_a_policy_that_fails_by_what_it_remembers_keeps_playing(start, found):
    patch = """
@policy
def busy(seen, ctx):
    ctx.memory["turns"] = ctx.memory.get("turns", 0) + 1
    print(1 // (3 - ctx.memory["turns"]))
    return act("hum")
"""
    main = start(DESK + '@policy\ndef busy(seen, ctx):\n    return act("hum")\n')
    counterexample = found(main, patch, [[]] * 5, crowd=True).counterexample
    assert counterexample["script"]["crowd"]  # or the files that `review --save` writes would not fail
    assert counterexample["steps"][-1] == "ticks 1 to 2: by their policies, a does hum(); b does hum(); c does hum()"


def test_two_amounts_become_one(start, found):
    patch = "@action\ndef hum(world, ctx, loud: int):\n    world.noise += loud\n" + AUDIT.format(1, "world.noise == 15")
    ticks = [[act("a", "hum", loud=9)], [act("b", "hum", loud=6)]]
    assert found(start(DESK), patch, ticks).counterexample["script"]["ticks"] == [[act("a", "hum", loud=15)]]


HELPER = "def ring(world, coins):\n    world.till += coins\n"
TIP = "@action\ndef tip(world, ctx):\n    me = world.people[ctx.actor]\n"


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("me.cash -= 2; ring(world, 1)", "me.cash -= 2; ring(world, 1)"),
        ("world.till += 5\n    me.bread += 1\n    ring(world, 0)", "world.till += 5"),
        ("ring(world, 3)\n    me.bread += 1", "ring(world, 3)"),
        ("me.cash -= 1\n    world.till += 1\n    ring(world, 3)", "ring(world, 3)"),
    ],
)
def test_the_patchs_harmful_write_is_blamed_and_not_the_helper_after_it(shop, found, body, line):
    assert blamed(found(shop(more=HELPER), f"{TIP}    {body}\n", [[act("a", "tip")]])) == [line]


def test_a_stopped_run_blames_the_function_that_broke_the_invariant(shop):
    main = shop(more=HELPER + "@rule\ndef leak(world, ctx):\n    world.till += 5\n    ring(world, 1)\n")
    with pytest.raises(WorldError) as stopped:
        main.run(1)
    assert stopped.value.problems[0].code == "world.till += 5"


READER = "def price(world):\n    return 14 // int(world.note)\n@rule\ndef read(world, ctx):\n    price(world)\n"
SPLIT = "WAYS = 1\n@action\ndef split(world, ctx, n: int):\n    require(n != 0, 'no')\n    print(6 // n // WAYS)\n"


@pytest.mark.parametrize(
    ("more", "patch", "step", "lines"),
    [
        (
            READER,
            '@action\ndef sign(world, ctx):\n    world.note = "0"\n    world.people["a"].bread += 1\n',
            act("a", "sign"),
            ["return 14 // int(world.note)", 'world.note = "0"'],
        ),
        (SPLIT, "WAYS = 0\n", act("a", "split", n=1), ["print(6 // n // WAYS)", "WAYS = 0"]),
        (
            "def half(n):\n    return 1 // n\n",
            "@action\ndef halve(world, ctx):\n    half(0)\n",
            act("a", "halve"),
            ["return 1 // n", "half(0)"],
        ),
    ],
    ids=["a stored value", "a constant", "a call"],
)
def test_a_failure_in_old_code_also_names_the_patchs_line(shop, found, more, patch, step, lines):
    proposal = found(shop(more=more), patch, [[step]])
    assert blamed(proposal) == lines
    assert [problem["code"] for problem in proposal.stages[4]["problems"]] == lines  # which is what an agent is told


def test_a_check_that_the_patch_removed_is_quoted(shop, found):
    more = SPLIT.replace("    print", "    world.note = 'x'\n    print")
    proposal = found(shop(more=more), more.replace("    require(n != 0, 'no')\n", ""), [[act("a", "split", n=0)]])
    assert "removed: require(n != 0, 'no')" in proposal.counterexample["causes"][0]["message"]


def test_the_terminal_replays_acts_events_changes_and_the_failure(start, found, wc):
    ticks = [[act("b", "draw")], [act("b", "stamp", ticket=1)]]
    proposal = found(start(DESK), AUDIT.format(1, "world.stamped"), ticks)
    command = "review", proposal.id, "--replay", "--repo", "world-0/repo.worldcode"
    replay = wc.json(*command)
    assert replay == proposal.replay_counterexample().to_json() and replay["reproduced"]
    assert replay["ticks"][0]["changes"] == [{"path": "tickets.1", "new": "b"}, {"path": "next_id", "old": 1, "new": 2}]
    printed = wc(*command)
    places = [printed.index(words) for words in ("b does stamp(ticket=1): ok", "event: stamped", "true -> false")]
    assert places == sorted(places) and places[-1] < printed.index("is_ok is broken")
    wc(*command, "--save", "x", code=2)
    assert "give it alone" in wc.err


def test_a_replay_applies_rulings(tavern, found):
    fact = {"name": "fire", "value": True, "description": "It burns.", "audience": None}
    ruling = {
        "kind": "ruling",
        "agent": "ada",
        "by": "model",
        "verdict": "facts",
        "text": "it burns",
        "to": None,
        "facts": [fact],
    }
    patch = "@rule\ndef alarm(world, ctx):\n    print(1 // (not world.facts.get('fire')))\n"
    proposal = found(tavern(), patch, [[act("ada", "attempt", text="arson") | {"ruling": ruling}]])
    (tick,) = proposal.replay_counterexample().to_json()["ticks"]
    assert tick["acts"][0]["outcome"] == "ok" and tick["changes"] is None
    assert [event["text"] for event in tick["events"]] == ["it burns"]


def test_a_replay_passes_the_worlds_own_proposals(shop, found):
    more = "@rule\ndef bill(world, ctx):\n    if ctx.tick == 1:\n        ctx.propose('GIFT = 2', 'why not')\n"
    patch = "@rule\ndef count(world, ctx):\n    world.till += any(bill.status == 'pending' for bill in ctx.proposals)\n"
    replay = found(shop(more=more), patch, [[], [], []]).replay_counterexample()
    assert [replay.state(step)["till"] for step in range(len(replay.scenes))] == [0, 0, 1]
