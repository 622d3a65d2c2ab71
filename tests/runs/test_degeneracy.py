"""A run that loops, wastes its replies or changes nothing is flagged, and a sound one is not."""

import pytest

from support.model_runs import scenario, varied
from support.model_server import choice, plan, step


def kinds(branch):
    return [(flag["kind"], flag["agent"], flag["tick"]) for flag in branch.flags() if flag["kind"] != "divergence"]


@pytest.mark.parametrize(
    ("reply", "flagged"),
    [
        ("no idea", [("invalid", None, 5)]),
        (choice("do-nothing"), [("still", None, 20)]),
        (choice("pay", to="r0", amount=999), [("loop", "r0", 8), ("still", None, 20)]),
        (choice("work"), []),
    ],
)
@pytest.mark.slow
def test_a_model_that_gets_nowhere_is_flagged_once_however_the_run_is_split(start, serve, reply, flagged):
    main = start("market", scenario(serve(lambda request: reply if request.form == "plan" else varied(request)), 1))
    reported = []
    summaries = [main.run(ticks, progress=lambda now: reported.extend(now.flags)) for ticks in (6, 15, 1)]
    assert kinds(main) == flagged and len(summaries[-1].degenerate) == len(flagged)
    assert reported == main.flags() == [flag for summary in summaries for flag in summary.flags]


@pytest.mark.parametrize(
    ("action", "ticks", "good_every", "is_flagged"), [("work", 4, 7, True), ("do-nothing", 1, 2, False)]
)
def test_invalid_replies_are_weighed_against_decisions_not_deeds(start, serve, action, ticks, good_every, is_flagged):
    server = serve(lambda request: plan(step(action, ticks)) if request.tick % good_every == 1 else "no idea")
    main = start("market", scenario(server, 1))
    assert main.run(14).invalid >= 5 and [kind for kind, _, _ in kinds(main)] == ["invalid"] * is_flagged


@pytest.mark.parametrize(
    ("line", "flagged"),
    [
        ("pass", [("still", None, 20)]),
        ("world.n = ctx.tick % 3", [("loop", None, 20)]),
        ("world.n += 1", []),
        ("world.log.append(0)", []),
    ],
)
def test_a_state_that_stands_still_or_goes_round_is_flagged(start, line, flagged):
    main = start(f"\nclass World(Record):\n    n: int = 0\n    log: list[int] = []\n@rule\ndef go(world, ctx): {line}")
    main.run(25)
    assert kinds(main) == flagged


@pytest.mark.parametrize("name", ["market", "town", "council"])
@pytest.mark.slow
def test_no_scripted_example_is_flagged(start, name):
    assert start(name, 'seed = 7\npatches = { approval = "world", effort = 0.01 }').run(30).flags == []
