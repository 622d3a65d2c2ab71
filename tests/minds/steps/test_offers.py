"""An agent is asked again when an action comes on offer. The replies are scripted."""

import pytest

from support.household import HOUSE, IDLE, cast, deeds, plans, reasons
from support.model_server import plan, step

PHASES = """
class World(Record):
    day: int = 0
@agents
def who(world): return ["a"]
@action(when=lambda world, ctx: world.day % 3 == 0)
def reap(world, ctx): pass
@rule
def night(world, ctx): world.day += 1
@view
def look(world, ctx): return {"day": world.day}
"""
ALWAYS = "@action\ndef hum(world, ctx): pass\n"


@pytest.mark.parametrize("other_actions", ["", ALWAYS])
@pytest.mark.parametrize("legs", [[10], [2, 1, 7]])
def test_it_does_not_sleep_through_a_phase_that_comes_round_again(start, serve, other_actions, legs):
    main = start(PHASES + other_actions, cast(serve(plans(otherwise=plan(step("reap"), step("do-nothing", 7))))))
    for ticks in legs:
        main.run(ticks)
    assert deeds(main) == [(tick, "reap") for tick in (1, 4, 7, 10)]
    assert reasons(main) == {1: "start", 4: "offer", 7: "offer", 10: "offer"}


def test_a_plan_that_foresaw_the_action_goes_on(start, serve):
    main = start(PHASES + ALWAYS, cast(serve(plans(otherwise=plan(step("reap"), step("hum", 2), step("reap"))))))
    main.run(4)
    assert reasons(main) == {1: "start"} and deeds(main)[-1] == (4, "reap")


def test_an_action_that_a_patch_adds_wakes_it(start, serve):
    main = start(HOUSE, cast(serve(plans(otherwise=IDLE))))
    main.run(2)
    main.propose("@action\ndef beg(world, ctx): world.people[ctx.actor].cash += 1").approve()
    main.run(3)
    assert reasons(main) == {1: "start", 3: "offer"}
