"""The tile map: places, sight and paths, checked against plain searches on random maps."""

import random

import pytest

import worldcode

INN = """\
#######....
#aaB#c#....
#aaacc#..W.
###a###....
........###
B.......#v#

legend
a = area Inn: hall
c = area Inn: cellar
v = area Vault
B = object barrel
W = object well
"""

WALKERS = """
from worldcode.parts import TileMap
class World(Record):
    map: TileMap = TileMap()
@setup
def begin(world, ctx):
    world.map = ctx.data("map", TileMap)
    for name, place in (("a", "Inn:cellar"), ("b", "Inn:cellar"), ("c", "well")): world.map.put(name, place)
@agents
def who(world): return ["a", "b", "c"]
@action(free=99)
def find(world, ctx, place: str): ctx.emit(" ".join(sorted(world.map.tiles(place))))
@action
def go(world, ctx, place: str): require(world.map.head_for(ctx.actor, place), "no way")
@action
def vanish(world, ctx): world.map.remove(ctx.actor)
@rule
def walk(world, ctx):
    for name in world.map.sites:
        if world.map.walk(name, 4): ctx.emit(f"{name} is in {world.map.area(world.map.sites[name])}")
@view
def look(world, ctx): return [world.map.near(ctx.actor), world.map.objects_near(ctx.actor), world.map.places()]
"""


@pytest.fixture
def inn(start, tmp_path):
    (tmp_path / "inn.txt").write_text(INN)
    return start(WALKERS, 'data.map = "../inn.txt"')


def acts(agent, action, *places, tick=1):
    return [{"tick": tick, "agent": agent, "action": action, "args": {"place": place}} for place in places]


def test_a_place_is_an_area_a_building_an_object_or_a_site(inn):
    known = {
        "inn : CELLAR": "4,2 5,1 5,2",
        "Inn": "1,1 1,2 2,1 2,2 3,1 3,2 3,3 4,2 5,1 5,2",
        "barrel": "0,5 3,1",
        "Inn:barrel": "3,1",
        "7,0": "7,0",
        "0,0": "",
    }
    unknown = ["In", "Vault:barrel", "", ":", "11,0", "0,6", "01,1", "1,1,1", "7", "\u0661,1", "9" * 5000 + ",1"]
    inn.run(1, actions=acts("a", "find", *known, *unknown))
    assert [event["text"] for event in inn.events()] == list(known.values())
    assert [row["status"] for row in inn.actions()][len(known) :] == ["refused"] * len(unknown)


def test_walkers_follow_routes_to_tiles_of_their_own_and_walls_hide_them(inn):
    assert inn.view("a") == [["b"], {"3,1": "barrel", "0,5": "barrel"}, ["Inn", "Vault"]]  # one through the door
    assert inn.view("c")[:2] == [[], {"9,2": "well"}]
    inn.run(1, actions=acts("c", "go", "Inn:cellar") + acts("a", "go", "Vault") + acts("b", "go", "7,0"))
    assert {row["agent"]: row["status"] for row in inn.actions()} == {"a": "refused", "b": "ok", "c": "ok"}
    inn.run(3, actions=[{"tick": 2, "agent": "b", "action": "vanish"}])
    state = inn.state()["map"]
    assert [event["text"] for event in inn.events()] == ["c is in Inn:cellar"]
    assert not state["routes"] and list(state["sites"]) == ["a", "c"] and len(set(state["sites"].values())) == 2
    assert inn.view("a")[0] == ["c"]


SURVEY = """
from worldcode.parts import TileMap
class World(Record):
    paths: list[list[str] | None] = []
    sees: list[tuple[bool, bool]] = []
@setup
def begin(world, ctx, cases: list[tuple[list[str], str, list[str]]] = []):
    for rows, site, goals in cases:
        tiles = TileMap(rows=list(rows), sight=5)
        world.paths.append(tiles.path(site, goals))
        world.sees.append((tiles.sees(site, goals[0]), tiles.sees(goals[0], site)))
"""


def point(site):
    return complex(*map(int, site.split(",")))


def test_paths_are_shortest_and_sight_is_mutual_on_random_maps(start):
    dice, cases, floors = random.Random(1), [], []
    while len(cases) < 300:
        width, height, walls = dice.randint(1, 12), dice.randint(1, 9), dice.choice([0, 0.2, 0.4])
        rows = ["".join(".#"[dice.random() < walls] for _ in range(width)) for _ in range(height)]
        if free := [f"{x},{y}" for y in range(height) for x in range(width) if rows[y][x] == "."]:
            cases.append([rows, dice.choice(free), dice.choices(free, k=2)])
            floors.append(set(map(point, free)))
    state = start(SURVEY, params={"cases": cases}).state()
    for (_, site, goals), floor, path, (sees, is_seen) in zip(cases, floors, *state.values(), strict=True):
        reached, ends, steps = {point(site)}, set(map(point, goals)), 0
        while not reached & ends and steps <= len(floor):
            reached, steps = {at + way for at in reached for way in (0, 1, -1, 1j, -1j)} & floor, steps + 1
        assert (path is None) == (not reached & ends)
        if path is not None:
            walk = list(map(point, [site, *path]))
            assert len(path) == steps and walk[-1] in ends and set(walk) <= floor
            assert all(abs(walk[at] - walk[at + 1]) == 1 for at in range(steps))
        one, other = point(site), point(goals[0])
        xs, ys = (
            range(int(min(pair)), int(max(pair)) + 1) for pair in ((one.real, other.real), (one.imag, other.imag))
        )
        is_clear = {complex(x, y) for x in xs for y in ys} <= floor
        assert sees == is_seen
        if max(len(xs), len(ys)) > 6:
            assert not sees
        elif is_clear or min(len(xs), len(ys)) == 1:
            assert sees == is_clear
    assert None in state["paths"] and {sees for sees, _ in state["sees"]} == {True, False}


def test_nobody_can_be_put_in_a_wall(start, tmp_path):
    (tmp_path / "inn.txt").write_text(INN)
    with pytest.raises(worldcode.WorldError, match="nobody can stand at 0,0"):
        start(WALKERS.replace('"well"', '"0,0"'), 'data.map = "../inn.txt"')
