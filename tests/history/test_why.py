from itertools import pairwise

import pytest

import worldcode

FARM = """
class Pen(Record):
    name: str = ""
    hens: int = 0
    eggs: list[int] = []

class World(Record):
    pens: dict[str, Pen] = {}
    queue: list[Pen] = []
    by_day: dict[int, list[int]] = {}
    tags: set[str] = set()
    best: Pen | None = None
    pair: tuple[int, list[int]] = (0, [])
    total: int = 0
    still: int = 5

@setup
def build(world, ctx):
    world.pens["a.b"] = Pen(hens=1)
    world.pens["7"] = Pen()

@agents
def farmers(world):
    return ["f"]

@action
def feed(world, ctx, hens: int):
    world.pens["7"].hens += hens
    require(hens < 5, "too many")
    world.total += 1 // hens

@rule
def churn(world, ctx):
    world.pens["a.b"].eggs.append(ctx.tick)
    world.queue.insert(0, Pen(name=str(ctx.tick)))
    world.queue[-1].hens += 1
    world.by_day.setdefault(ctx.tick % 2, []).append(ctx.tick)
    world.tags.add(str(ctx.tick))
    world.pair[1].append(ctx.tick)
    if ctx.tick == 2:
        world.best = Pen(hens=9)
        world.pens["new"] = Pen(hens=3)
    if ctx.tick == 3:
        world.best.hens += 1
        world.queue.reverse()
        del world.pens["new"]
    if ctx.tick == 4:
        world.pens["a.b"], world.best = world.best, world.pens["a.b"]
        world.queue.pop(0)
        world.pair = (1, [0])
"""
ABSENT = "absent"


def value_at(value, steps):
    for step in steps:
        parts = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
        if not isinstance(parts, dict) or step not in parts:
            return ABSENT
        value = parts[step]
    return value


@pytest.fixture
def farm(start):
    main = start(FARM, "[patches]\neffort = 0.05")
    feeds = {1: 1, 2: 9, 3: 0, 4: 2}  # the second is refused, and the third faults
    main.run(5, actions=[{"tick": t, "agent": "f", "action": "feed", "args": {"hens": n}} for t, n in feeds.items()])
    return main


def test_the_writes_to_any_path_account_for_its_value_at_every_tick(farm):
    paths = ["pens/a.b/eggs/0", "pens/a.b", "pens/new/hens", "queue", "queue/0/hens", "by_day/1", "tags", "pair/1"]
    for path in paths:
        steps = path.split("/")
        rows = farm.why("world" + "".join(f'["{step}"]' for step in steps))
        assert all(one.get("new", ABSENT) == other.get("old", ABSENT) for one, other in pairwise(rows)), path
        for tick in range(6):
            known = [rows[0].get("old", ABSENT), *(row.get("new", ABSENT) for row in rows if row["tick"] <= tick)]
            assert known[-1] == value_at(farm.state(tick), steps), (path, tick)


def test_each_write_has_its_place_and_undone_ones_are_left_out(farm):
    rows = farm.why("pens.7.hens")
    assert [(row["tick"], row["call"], row["actor"], row.get("old"), row["new"]) for row in rows] == [
        (0, "setup build", None, None, 0),
        (1, "action feed", "f", 0, 1),
        (4, "action feed", "f", 1, 3),
    ]
    assert rows[1]["code"] == 'world.pens["7"].hens += hens' == farm.source().split("\n")[rows[1]["line"] - 1].strip()
    assert farm.why("pens['7'].hens", since=2) == rows[2:]


def test_the_path_of_a_divergence_can_be_asked_about(farm):
    path = farm.whatif("more", 1, intervene="world.still += 1").divergence["path"]
    assert path == "state.still" and [row["new"] for row in farm.why(path, "more")] == [6]


def test_migrations_and_interventions_are_writes_too(farm):
    patch = "@migration\ndef double(world, old):\n    world.still = old['still'] * 2\n"
    side = farm.fork("side", patch=f"LIMIT = 1\n{patch}", intervene="world.still += 1")
    first, second = side.why("still")
    assert (first["new"], first["call"], first["code"]) == (10, "migration double", "world.still = old['still'] * 2")
    assert (second["new"], second["line"], second["code"]) == (11, 1, "world.still += 1")
    assert first["program"] == side.log()[0]["program"] != farm.log()[0]["program"]


def test_a_path_that_never_was_is_an_error_and_an_unwritten_one_is_not(farm):
    assert farm.why("still") == []
    for path in ("pens.8.hens", "queue.--1", "total.x"):
        with pytest.raises(worldcode.UsageError, match=r"there is no .* in the state"):
            farm.why(path)
