"""Simulate, verify, reflect and store. The replies are scripted."""

from support.household import (
    BELIEF,
    HOUSE,
    IDLE,
    JAMMED,
    WORK,
    asked,
    cast,
    deeds,
    lesson,
    plans,
    reasons,
    shown,
    texts,
)
from support.model_server import choice, plan, step

RISES = [{"path": "cash", "change": "rises"}]
OVERSPEND = plan(step("work"), step("spend", amount=12), note="first thought")


def test_a_plan_that_fails_on_the_belief_is_made_again_and_leaves_no_mark(start, serve):
    replies = [OVERSPEND, plan(step("work", 2), step("spend", amount=12), note="second thought")]
    server = serve(lambda request: replies.pop(0))
    main = start(HOUSE + BELIEF, cast(server))
    assert main.run(3).refused == 0 and main.view("a")["cash"] == 0
    refusal = {"step": 2, "refused": "spend: not enough cash"}
    assert main.trace("a")[0]["simulations"] == [{"by": "belief", **refusal}, {"by": "belief"}]
    assert shown(server.requests[1], "In the trial of your last plan:") == refusal
    assert texts(main, "note") == ["second thought"]


def test_the_second_plan_stands_as_a_belief_can_be_wrong(start, serve):
    server = serve(plans(otherwise=OVERSPEND))
    main = start(HOUSE + BELIEF.replace('seen["cash"]', "0"), cast(server))
    main.run(1)
    assert deeds(main) == [(1, "work")] and len(server.requests) == 2 and texts(main, "note") == ["first thought"]


def test_a_belief_may_hold_a_ledger(start, serve):
    replies = [plan(step("give", 2, to="ben", cents=60)), plan(step("say", to="ben", words="sorry"), step("work", 8))]
    server = serve(lambda request: replies.pop(0))
    main = start("town", cast(server, "ada"))
    assert main.run(2).refused == 0 and main.replay().ok
    assert main.trace("ada")[0]["simulations"][0]["refused"] == "give: ada does not have enough money"
    assert [event["text"] for event in main.events()] == ["ada says: sorry"]


def test_a_trial_knows_neither_the_true_state_nor_the_runs_luck(start, serve):
    dice = """
@action
def roll(world, ctx): require(False, f"rolled {ctx.random.random()}, jammed {world.jammed}")
"""
    trials = []
    for seed, world in [(0, HOUSE), (1, JAMMED)]:
        server = serve(plans(otherwise=choice("roll")))
        main = start(world + BELIEF + dice, cast(server), seed=seed)
        main.run(1)
        trials.append(server.requests[1].prompt)
        assert "rolled 0." in trials[-1] and main.actions()[0]["reason"].split(",")[0] not in trials[-1]
    assert len(set(trials)) == 1


def test_luck_and_rules_cause_no_false_surprise(start, serve):
    chancy = """
@rule
def theft(world, ctx): world.people["a"].cash -= ctx.random.choice([0, 0, 3]) + ctx.tick % 2
@rule
def interest(world, ctx): world.people["a"].cash += 2
"""
    main = start(HOUSE + BELIEF + chancy, cast(serve(plans())))
    main.run(16)
    assert any("cash" not in row["observed"] for row in main.trace("a"))  # so work did not always make it rise
    assert reasons(main) == {1: "start", 9: "macroturn"}


def test_the_trace_says_why_there_was_no_trial(start, serve):
    server = serve(plans())
    broken = '@belief\ndef guess(seen, ctx): return World(people={}) if ctx.actor == "b" else [][1]'
    never = '[[minds]]\nmodel = "m"\nsimulate = "never"'
    told = []
    for main in start(HOUSE, cast(server, rest=never)), start(HOUSE + broken, cast(server, "*")):
        assert main.run(1).ok == 2
        told += [main.trace(agent)[0]["simulations"][0] for agent in "ab"]
    assert told[:2] == [{"skipped": "the world has no @belief"}, {"skipped": 'the scenario has simulate = "never"'}]
    assert "an error (in belief guess" in told[2]["failed"] and "has no agent b" in told[3]["failed"]


def test_the_same_model_may_simulate_at_temperature_0_and_nothing_of_it_is_remembered(start, serve):
    def script(request):
        if request.form == "simulation":
            return {"steps": [{"refused": None, "expect": [*RISES, {"path": "imagined", "change": "rises"}]}]}
        return plans()(request)

    server = serve(script)
    main = start(JAMMED, cast(server, mind='simulate = "model"').replace("retries", "temperature = 0.9\nretries"))
    main.run(1)
    assert [(r.form, r.body["temperature"]) for r in server.requests][:2] == [("plan", 0.9), ("simulation", 0)]
    assert len(shown(server.requests[1], "The plan to try, as the actions of each tick:")) == 8
    assert texts(main, "divergence") == ["After work, I expected that cash rises, but it is still 10."]
    assert main.trace("a")[0]["untestable"] == ["imagined rises"] and "imagined" not in str(main.memories("a"))


def test_a_divergence_is_remembered_pondered_flagged_and_given_as_evidence(start, serve):
    def script(request):
        if request.form == "patch":
            return {"why": "work should pay", "patch": "WAGE = 2"}
        return choice("propose-patch") if "you may propose a patch" in request.last else plans()(request)

    server = serve(script)
    main = start(JAMMED + BELIEF, cast(server, mind="may_propose = true"))
    assert main.run(2).flags == []
    (flag,) = main.run(2).flags
    memories = {row["id"]: row for row in main.memories("a")}
    (reflection,) = (row for row in memories.values() if row["kind"] == "reflection")
    (cited,) = (memories[name] for name in reflection["evidence"])
    assert cited["kind"] == "divergence" and memories[cited["evidence"][0]]["text"] == "I did work."
    assert (flag["tick"], flag["agent"], len(flag["evidence"])) == (3, "a", 3) and flag in main.flags()
    assert sorted(main.proposals()[0].to_json()["evidence"]) == flag["evidence"]
    assert all(len(set(request.memories)) == len(request.memories) for request in server.requests)


def test_divergences_far_apart_are_not_flagged(start, serve):
    slip = choice("spend", amount=99)
    server = serve(plans({("a", tick): slip for tick in (1, 2, 14)}))
    main = start(HOUSE, cast(server, mind="macroturn = 1"))
    assert main.run(14).refused == 3 and main.flags() == []


def test_a_reflection_must_cite_what_it_was_shown(start, serve):
    flaws = [{"evidence": []}, {"evidence": ["m99"]}, {"evidence": ["m1", "S1"]}, {"text": " "}]
    server = serve(lambda r: lesson(r) | flaws[r.tick - 1] if r.form == "reflection" else choice("spend", amount=99))
    main = start(HOUSE, cast(server, mind="macroturn = 1"))
    main.run(len(flaws))
    assert len(asked(server, "reflection")) == 2 * len(flaws) and texts(main, "reflection") == []
    assert all(row["reflection"].startswith("invalid") for row in main.trace("a"))


def test_enough_importance_prompts_a_reflection(start, serve):
    server = serve(plans())
    start(HOUSE, cast(server, mind="memory.reflect_after = 8")).run(8)
    assert [request.tick for request in asked(server, "reflection")] == [5]


def test_a_conclusion_is_stored_only_when_its_check_passes(start, serve):
    def claim(text, *steps, evidence=("m2",), **more):
        return plan(*steps, conclusion={"text": text, "evidence": list(evidence)}, **more)

    given = {
        1: choice("work"),
        2: claim("unchecked", step("move", room="attic"), evidence=["m1"]),
        3: claim("invented", step("work"), evidence=["m77"]),
        4: claim("refused", step("work"), step("spend", amount=99)),
        6: claim("surprised", step("work"), expect=[{"path": "place", "change": "changes"}]),
        7: claim("unfinished", step("work", 9)),
        15: claim("proved", step("work", 2), expect=RISES),
    }
    goal = '@brief\ndef aim(world, ctx): return goal("Earn.", check={"cash": "rises"})'
    server = serve(plans({("a", tick): reply for tick, reply in given.items()}, IDLE))
    main = start(HOUSE + goal, cast(server, mind="memory.top = 99"))
    main.run(15)
    assert texts(main, "conclusion") == [] and main.trace("a")[-1]["capsule"]["check"] == ["cash rises"]
    main.run(1)
    assert texts(main, "conclusion") == ["proved"] and "m2" in main.trace("a")[-1]["capsule"]["cited"]
    dropped = [row["tick"] for row in main.trace("a") if (row["conclusion"] or "").startswith("dropped")]
    assert dropped == [2, 3, 5, 6, 7]


def test_a_plan_that_works_makes_the_memories_that_it_drew_on_more_useful(start, serve):
    server = serve(plans({("a", 4): choice("spend", amount=99)}, WORK))
    main = start(HOUSE, cast(server, mind="macroturn = 1"))
    main.run(4)
    first = main.memories("a")[0]
    assert (first["retrieved"], first["helped"]) == (2, 1)
