"""When an agent plans, and what becomes of its queue. The replies are scripted."""

from support.household import HOUSE, IDLE, WORK, asked, cast, deeds, line, plans, reasons, shown
from support.model_server import choice, plan, step

SHOUT = """
@action
def shout(world, ctx, level: int, to: Agent | None = None): ctx.emit("fire", to=to, importance=level)
@action
def hum(world, ctx): ctx.emit("a tune")
"""
LIFE = """
@action
def bear(world, ctx, name: str): world.people[name] = Person()
@action
def expel(world, ctx, name: Agent): del world.people[name]
"""


def test_one_call_lasts_a_macroturn_and_notices_from_rules_wake_nobody(start, serve):
    server = serve(plans(otherwise=plan(step("work", 99))))
    main = start(HOUSE, cast(server, mind="macroturn = 5"))
    main.run(11)
    assert reasons(main) == {1: "start", 6: "macroturn", 11: "macroturn"} and len(server.requests) == 3
    assert deeds(main) == [(tick, "work") for tick in range(1, 12)]
    assert "the rent is due" in server.requests[1].last


def test_each_reason_to_plan_again_and_no_other(start, serve):
    given = {
        ("a", 1): plan(step("work"), step("spend", amount=99), step("work", 5)),
        ("a", 3): plan(step("work", 2), expect=[{"path": "cash", "change": "falls"}]),
        ("a", 5): plan(step("say", to="a", text="note to self"), step("work", 8)),
    }
    others = [
        line(5, "b", "hum"),
        line(6, "b", "shout", level=5, to="a"),
        line(7, "b", "say", to="b", text="not for a"),
        line(8, "b", "say", to="a", text="hello"),
        line(10, "b", "shout", level=6),
    ]
    server = serve(plans(given))
    main = start(HOUSE + SHOUT, cast(server))
    main.run(12, actions=others, others="minds")
    assert reasons(main) == {1: "start", 3: "failure", 5: "surprise", 9: "addressed", 11: "addressed"}
    after_failure = asked(server)[1]
    assert shown(after_failure, "What is left of your last plan:") == [step("work", 5)]
    assert "I tried spend(amount=99), but: not enough cash" in after_failure.last
    assert "I heard: hello" in asked(server)[3].last and "not for a" not in asked(server)[3].last


def test_free_actions_go_with_the_next_main_one_up_to_their_ration(start, serve):
    hello = step("say", 3, to="b", text="hello")
    main = start(HOUSE, cast(serve(plans({("a", 1): plan(hello, step("work", 2), hello | {"times": 1})}, IDLE))))
    assert main.run(5).refused == 0
    assert deeds(main) == [(1, "say"), (1, "say"), (2, "say"), (2, "work"), (3, "work"), (4, "say")]


def test_two_agents_converse_with_one_call_for_each_thing_said(start, serve):
    def script(request):
        other, turn = {"a": "b", "b": "a"}[request.agent], {1: "a", 2: "b", 3: "a"}.get(request.tick)
        return (
            plan(step("say", to=other, text=f"line {request.tick}"), step("work", 8)) if turn == request.agent else WORK
        )

    server = serve(script)
    main = start(HOUSE, cast(server, "*"))
    main.run(6)
    assert (list(reasons(main, "a")), list(reasons(main, "b"))) == ([1, 3], [1, 2, 4])
    assert "line 2" in asked(server)[-1].last and "line 3" in asked(server, agent="b")[-1].last


def test_agents_are_born_die_and_return(start, serve):
    server = serve(plans())
    main = start(HOUSE + LIFE, cast(server, "c", "memory.reflect_after = 2"))
    fate = [line(1, "a", "bear", name="c"), line(3, "a", "expel", name="c"), line(5, "a", "bear", name="c")]
    main.run(6, actions=fate, others="minds")
    assert list(reasons(main, "c")) == [2, 6]
    assert not any(request.tick in (3, 4, 5) for request in server.requests)
    assert "What is left" not in asked(server, agent="c")[1].last and "I did work" in asked(server, agent="c")[1].last
    assert main.replay().ok


def test_a_patch_lands_in_the_middle_of_a_plan(start, serve):
    server = serve(plans({("a", 1): plan(step("work", 2), step("move", room="attic"), step("work", 5))}))
    main = start(HOUSE, cast(server))
    main.run(1)
    main.propose("WAGE = 2\ndel move").approve()
    main.run(3)
    assert reasons(main) == {1: "start", 3: "failure"} and "- move(" not in server.requests[-1].prompt
    assert deeds(main) == [(tick, "work") for tick in range(1, 5)] and "cash 11 -> 13" in server.requests[-1].last
    assert main.replay().ok


def test_an_agent_whose_action_is_given_watches_and_is_not_asked(start, serve):
    server = serve(plans())
    main = start(HOUSE, cast(server, mind="memory.reflect_after = 1"))
    main.run(2, actions=[line(1, "a", "spend", amount=2), line(2, "a", "spend", amount=99)], others="minds")
    assert server.requests == []
    main.run(1)
    assert "I did spend(amount=2). I saw: cash 10 -> 8." in server.requests[0].last


def test_the_capsule_is_named_by_what_it_holds(start, serve):
    main = start(
        HOUSE, cast(serve(plans({("a", 1): plan(step("work", 2))}, choice("work"))), mind='objective = "Earn."')
    )
    main.run(3)
    first, second, third = (row["capsule"] for row in main.trace("a"))
    assert first["objective"] == "Earn." and first["plan"] == [[{"action": "work", "args": {}}]]
    assert first["id"] != second["id"] == third["id"]
