"""`why` on every kind of place, checked against the changes that the journal gave each commit."""

import json
import random

import pytest

import worldcode
from worldcode.history.why import why

ABSENT = "(absent)"
STATE = """
class Pen(Record):
    hens: Secret[int] = 0
    eggs: list[int] = []
    marks: set[int] = set()
class World(Record):
    pens: dict[str, Pen] = {}
    queue: list[Pen] = [Pen(), Pen()]
    numbered: dict[int, list[int]] = {}
    names: set[str] = {"1"}
    cells: set[tuple[int, int]] = set()
    best: Pen | None = None
    pair: tuple[int, list[int]] = (0, [])
@agents
def who(world): return ["f"]
KEYS = ["a.b", "7", "", "x[0] 'y'"]
"""
EDITS = [
    "world.pens[KEYS[n]] = Pen(hens=n, marks={n, 9})",
    "del world.pens[KEYS[n]]",
    "world.pens[KEYS[n]].hens += 1",
    "world.pens[KEYS[n]].marks ^= {n, n + 1}",
    "world.pens[KEYS[n]], world.queue[0] = world.queue[0], world.pens[KEYS[n]]",
    "world.queue.append(world.pens[KEYS[n]]); world.queue[-1].eggs.append(n); del world.pens[KEYS[n]]",
    "world.best = world.queue[0]; world.best.marks.add(n); world.best.hens += 1; world.queue.pop(0)",
    "pen = world.queue.pop(); pen.hens += 2; world.pens[KEYS[n]] = pen",
    "world.queue.insert(n, Pen(hens=n, eggs=[n]))",
    "world.queue.sort(key=lambda pen: -pen.hens)",
    "world.queue[n].eggs += [n, 1]",
    "world.queue[:2] = [Pen(marks={n})]",
    "world.best = None",
    "world.numbered.setdefault(n - 2, []).insert(0, n)",
    "world.numbered[n - 2].pop()",
    "world.numbered = {key: list(value) for key, value in world.numbered.items() if key != n - 2}",
    "world.names.add(KEYS[n])",
    "world.names.pop()",
    "world.names = {KEYS[n], 'z'}",
    "world.cells.add((n, 1)); world.cells.discard((n - 1, 1))",
    "world.pair = (n, world.pair[1]); world.pair[1].append(n)",
    "world.names.clear(); world.queue.clear(); require(False, 'undone')",
]
ACTIONS = "".join(f"@action\ndef edit{at}(world, ctx, n: int):\n    {code}\n" for at, code in enumerate(EDITS))


def leaves(value, path="", field=""):
    """Every place in a state, as a person would type it, with its value."""
    yield path, value
    if field in ("marks", "names", "cells"):
        for member in value:
            yield path + (f'["{member}"]' if field == "names" else f"[{json.dumps(member)}]"), member
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, f'{path}["{key}"]', key)


def check_random_history(start, seed, ticks, places):
    chance, main = random.Random(seed), start(STATE + ACTIONS)
    edits = [at for _ in range(ticks // len(EDITS)) for at in chance.sample(range(len(EDITS)), len(EDITS))]
    acts = [{"agent": "f", "action": f"edit{at}", "args": {"n": chance.randrange(4)}} for at in edits]
    main.run(len(acts), actions=[act | {"tick": tick} for tick, act in enumerate(acts, 1)])
    states = [dict(leaves(main.state(tick))) for tick in range(len(acts) + 1)]
    kept = {row["tick"] for row in main.actions() if row["status"] == "ok"}
    paths = sorted({path for state in states for path in state if path.count('["') > 1 or "[[" in path})
    for path in ['["queue"]', '["best"]', *chance.sample(paths, min(places, len(paths)))]:
        rows = main.why(f"world{path}")
        value = states[0].get(path, ABSENT)
        for tick, state in enumerate(states):
            for row in (row for row in rows if row["tick"] == tick):
                assert row.get("old", ABSENT) == value and tick in kept, (path, tick)
                assert (row["call"], row["code"]) == (f"action edit{edits[tick - 1]}", EDITS[edits[tick - 1]])
                value = row.get("new", ABSENT)
            assert value == state.get(path, ABSENT), (path, tick)


def test_the_writes_to_any_place_add_up_to_its_value_at_every_tick(start):
    check_random_history(start, seed=0, ticks=44, places=10)


PARTY = """
class World(Record):
    guests: set[str] = {"host"}
    seats: set[int] = set()
    mail: dict[str, list[int]] = {}
    size: int = 1
@rule
def invite(world, ctx):
    world.guests.add(f"g.{ctx.tick}")
    world.seats.add(10 * (ctx.tick - 1))
    world.mail[f"g{ctx.tick}@x.org"] = [0, ctx.tick]
    if ctx.tick == 3:
        world.guests.remove("g.1")
        world.seats.remove(0)
        del world.mail["g1@x.org"]
"""


@pytest.fixture
def party(start):
    main = start(PARTY, "[patches]\neffort = 0.01")
    main.run(3)
    return main


def story(rows):
    return [(row["tick"], row.get("old", ABSENT), row.get("new", ABSENT)) for row in rows]


def test_a_member_is_named_by_itself_or_by_its_position_and_a_key_as_diff_prints_it(party):
    stories = {
        "guests.1": [(2, ABSENT, "g.2")],
        "guests.g.2": [(2, ABSENT, "g.2")],
        "guests['g.1']": [(1, ABSENT, "g.1"), (3, "g.1", ABSENT)],
        "guests.host": [],
        "seats.20": [(3, ABSENT, 20)],
        "seats.0": [(1, ABSENT, 0), (3, 0, ABSENT)],
        "seats.1": [(3, ABSENT, 20)],
        "state.mail.g2@x.org.1": [(2, ABSENT, 2)],
        "mail.g2@x.org[-1]": [(2, ABSENT, 2)],
        "mail.g1@x.org": [(1, ABSENT, [0, 1]), (3, [0, 1], ABSENT)],
    }
    assert {path: story(party.why(path)) for path in stories} == stories
    for path in ("guests.9", "guests.nobody", "seats.x", "seats[{}]", "seats[[[]]]", "mail.g2@x.org[-3]"):
        with pytest.raises(worldcode.UsageError, match="there is no"):
            party.why(path)
    with party.repository._worker("main") as worker:  # the page's tree has only positions
        assert story(why(party._store, worker, party.commit, ["seats", "0"])) == [(2, ABSENT, 10)]


def test_a_patch_that_adds_drops_or_retypes_a_field_wrote_it(party):
    fields = "    guests: set[str] = set()\n    seats: set[int] = set()\n    size: str = 'small'\n    cake: int = 4\n"
    migration = "@migration\ndef carry(world, old):\n    world.cake += old['size']\n"
    side = party.fork("side", patch=f"class World(Record):\n{fields}@rule\ndef invite(world, ctx): pass\n{migration}")
    added, migrated = side.why("cake")
    assert story([added, migrated]) == [(3, ABSENT, 4), (3, 4, 5)]
    assert added["call"].startswith("patch ") and migrated["call"] == "migration carry"
    assert story(side.why("size")) == [(3, 1, "small")]
    assert story(side.why("mail['g3@x.org'].1")) == [(3, ABSENT, 3), (3, 3, ABSENT)]
    assert story(side.why("seats.20")) == [(3, ABSENT, 20)]
