import random

import pytest

import worldcode
from worldcode.text.differences import differences

CLUB = """
class World(Record):
    names: set[str] = {"a", "b", "c", "d"}
    cells: set[tuple[int, int]] = {(0, 0), (1, 1), (2, 2)}
    point: list[int] = [0, 1]
    heap: list[int] = []

@rule
def churn(world, ctx):
    world.names.remove("a")
    world.names.add("e")
    world.cells.remove((0, 0))
    world.point = [1, 2]
    world.heap = list(range(2_001))
"""


def test_diff_names_the_members_that_a_set_lost_and_gained(start):
    main = start(CLUB)
    main.run(1)
    rows = [row for row in main.repository.diff("main@0", "main")["changes"] if not row["path"].startswith("heap")]
    assert rows == [
        {"path": "names.0", "old": "a"},
        {"path": "names.3", "new": "e"},
        {"path": "cells.0", "old": [0, 0]},
        {"path": "point.0", "old": 0, "new": 1},
        {"path": "point.1", "old": 1, "new": 2},
    ]
    with pytest.raises(worldcode.UsageError, match="heap holds more than 2,000 values"):
        main.why("heap")
    assert [row["new"] for row in main.why("heap.2000")] == [2000]


def test_the_rows_of_two_lists_are_enough_to_make_one_from_the_other():
    rng = random.Random(0)
    for _ in range(500):
        pool = rng.choice(["abcde", [0, 1, True, 1.5, None, "1"]])
        old, new = (rng.choice([rng.sample, rng.choices])(pool, k=rng.randrange(5)) for _ in range(2))
        rows, made = list(differences(old, new)), list(old)
        placed = [(int(row["path"]), row) for row in rows if row["path"].isdecimal()]
        for at, row in reversed(placed):
            assert "old" not in row or made.pop(at) is row["old"]
        for at, row in placed:
            made[at:at] = [row["new"]] if "new" in row else []
        assert repr(made if len(placed) == len(rows) else rows[-1]["new"]) == repr(new), (old, new)
