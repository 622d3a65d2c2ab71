"""The grid: sites, steps, sight and layers, against a plain model of them."""

from random import Random

import pytest

import worldcode

FIELD = """
from worldcode.parts import Grid
class World(Record):
    grid: Grid = Grid(width=7, height=4, sight=2)
@setup
def begin(world, ctx):
    world.grid.cover("mud", 0.5)
    for name in "abcd": world.grid.put(name, "0,0")
@agents
def who(world): return list(world.grid.sites)
@action
def step(world, ctx, site: str): world.grid.step(ctx.actor, site)
@action(free=99)
def jump(world, ctx, site: str): world.grid.put(ctx.actor, site)
@action
def dig(world, ctx, site: str): world.grid.set("mud", site, world.grid.get("mud", site) + 1)
@action
def leave(world, ctx): world.grid.remove(ctx.actor)
@view
def look(world, ctx):
    grid, me = world.grid, ctx.actor
    seen = [site for site in grid.all_sites() if grid.sees(grid.sites[me], site)]
    return {"seen": seen, "around": grid.around(grid.sites[me]), "near": grid.near(me), "here": grid.near(me, 0)}
"""


def line(tick, agent, action, **args):
    return {"tick": tick, "agent": agent, "action": action, "args": args}


def test_moves_sight_and_layers_agree_with_a_plain_model(start):
    random, at, mud, lines = Random(3), dict.fromkeys("abcd", (0, 0)), [0.5] * 28, []
    for tick in range(1, 31):
        for name, (x, y) in at.items():
            action, to_x, to_y = (
                random.choice(["step", "step", "jump", "dig"]),
                random.randrange(7),
                random.randrange(4),
            )
            lines.append(line(tick, name, action, site=f"{to_x},{to_y}"))
            stepped = x + max(-1, min(1, to_x - x)), y + max(-1, min(1, to_y - y))
            at[name] = {"step": stepped, "jump": (to_x, to_y), "dig": (x, y)}[action]
            mud[7 * to_y + to_x] += action == "dig"
    del at["d"]
    main = start(FIELD)
    assert main.run(31, actions=[*lines, line(31, "d", "leave")]).ok == 121

    grid, sites = main.state()["grid"], {name: f"{x},{y}" for name, (x, y) in at.items()}
    assert (grid["sites"], grid["layers"]) == (sites, {"mud": mud})
    assert {site: sorted(names) for site, names in grid["standing"].items()} == {
        site: [name for name in sites if sites[name] == site] for site in sites.values()
    }
    for name, (x, y) in at.items():
        seen = [f"{i},{j}" for j in range(4) for i in range(7) if abs(i - x) <= 2 and abs(j - y) <= 2]
        view, others = main.view(name), [other for other in at if other != name]
        assert view["seen"] == view["around"] == seen
        assert sorted(view["near"]) == [other for other in others if sites[other] in seen]
        assert sorted(view["here"]) == [other for other in others if sites[other] == sites[name]]


def test_a_wrong_site_is_a_short_refusal_that_says_which_are_right(start):
    wrong = ["7,0", "0,4", "-1,0", "01,1", "1, 1", "1,1,1", "1", "", ",", "1.0,1", "\u0661,\u0661", "9" * 9000 + ",1"]
    main = start(FIELD)
    before = main.state()
    summary = main.run(1, actions=[line(1, "a", "jump", site=site) for site in wrong])
    assert (summary.refused, summary.faults, main.state()) == (len(wrong), 0, before)
    assert all(row["reason"].endswith('from "0,0" to "6,3"') and len(row["reason"]) < 80 for row in main.actions())


def test_the_longest_side_is_usable_to_its_end_and_a_longer_one_is_refused(start):
    main = start(FIELD.replace("width=7", "width=1000"))
    summary = main.run(1, actions=[line(1, "a", "jump", site="999,3"), line(1, "b", "jump", site="1000,3")])
    assert (summary.ok, summary.refused) == (1, 1)
    with pytest.raises(worldcode.WorldcodeError, match=r"1,?000"):
        start(FIELD.replace("width=7", "width=1001"))
