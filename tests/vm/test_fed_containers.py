"""A container that an iterator feeds: what stays after an error, what it costs, and what the commit holds.

test_differential.py compares the results with CPython's.
"""

import json

import pytest

from support.vm_harness import function, running
from worldcode_vm.state import changes

HEAD = """
from collections import Counter, deque
from typing import Annotated
from lang import Field, Record
TOWER = ()
for _ in range(60):
    TOWER = (TOWER, TOWER)
FIXED = [1]
class World(Record):
    xs: list[int] = [0]
    few: Annotated[list[int], Field(max_length=3)] = [0]
    tags: set[int] = {0}
    late: list[int] = []
def counting(w):
    yield 1
    w.late.append(1)
    yield 2
"""


def step(body, **limits):
    return running(HEAD + function(body, "def main(w):"), **limits)


@pytest.mark.parametrize(("field", "feed"), [("xs", "w.xs.extend"), ("tags", "w.tags.update")])
def test_what_came_before_an_error_stays_only_if_the_error_is_caught(field, feed):
    statement = f"{feed}(6 // n for n in [6, 3, 0, 1])"
    with step(f"try:\n    {statement}\nexcept ZeroDivisionError:\n    pass") as program:
        program.call()
        assert program.dump()[field] == [0, 1, 2]
    with step(statement) as program:
        assert program.problem().kind == "error" and program.dump()[field] == [0]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("w.xs.extend(x for x in [1, 'a', 2])", "xs[] must be int, not str"),
        ("w.few += iter(range(5))", "few must have a length of at most 3, not 6"),
        ("FIXED.extend(iter([]))", "module-level values are frozen"),
    ],
)
def test_a_list_that_refuses_one_item_keeps_none(statement, message):
    with step(f"try:\n    {statement}\nexcept TypeError as error:\n    return str(error)") as program:
        before = program.dump()
        assert program.call() == message and program.dump() == before


@pytest.mark.parametrize("feed", ["w.xs.extend", "w.tags.update", "[].extend", "deque().extend", "Counter().update"])
@pytest.mark.parametrize("items", ["list(range(103))", "[1]", "[]"])
def test_an_iterator_costs_what_a_list_of_its_items_does(feed, items):
    assert fuel_of(f"{feed}(iter({items}))") == fuel_of(f"{feed}({items})")


@pytest.mark.parametrize("key", ["(n, n)", "(n, 'a', (n, n, n, n, n))", "(n,) * 9 if n % 2 else n"])
def test_so_do_tuples_that_a_counter_hashes(key):
    items = f"[{key} for n in range(103)]"
    assert fuel_of(f"Counter().subtract(iter({items}))") == fuel_of(f"Counter().subtract({items})")


def fuel_of(statement):
    with step(statement) as program:
        program.call()
        return program.fuel


@pytest.mark.parametrize("statement", ["w.xs.extend(iter(w.xs))", "Counter().update(iter([TOWER]))"])
def test_a_feed_without_end_runs_out_of_fuel(statement):
    with step(statement, action_fuel=2_000) as program:
        assert program.problem().kind == "fuel" and program.dump()["xs"] == [0]


@pytest.mark.parametrize("feed", ["w.xs.extend", "w.tags.update"])
def test_the_commit_is_the_same_as_for_a_list_of_the_items(feed):
    """The order of a change's keys is part of the commit's id."""

    def change_by(statement):
        with step(statement) as program:
            program.call()
            return json.dumps(changes.since(0, program.world))

    assert change_by(f"{feed}(counting(w))") == change_by(f"{feed}(list(counting(w)))")
