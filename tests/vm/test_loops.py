"""A loop over a dict or set fails at its next step once a key has been removed, whatever was added in its place."""

import pytest

from support.vm_harness import function, running
from worldcode_vm import loops

HEAD = """
import heapq, itertools
from collections import Counter, OrderedDict, defaultdict
from lang import Record
class World(Record):
    table: dict[int, int] = {1: 1, 2: 2, 3: 3}
    tags: set[int] = {1, 2, 3}
def through(items):
    yield from items
"""
ANY_LOOP = ["c", "iter(c)", "(k for k in c)", "enumerate(c)", "zip(c, c)", "map(abs, c)", "filter(None, c)"]
ANY_LOOP += ["through(c)", "itertools.chain(c)", "itertools.islice(c, 9)", "heapq.merge(c)"]
DICT_LOOP = ["c.keys()", "c.values()", "c.items()", "iter(c.items())", "reversed(c)", "reversed(c.values())"]
DICT_SWAP = ["c[1] = c.pop(1)", "del c[1]; c[9] = 1", "c[9] = 1; del c[9]", "c.popitem(); c[9] = 1"]
DICT_SWAP += ["c.clear(); c.update({4: 4, 5: 5, 6: 6})"]
SET_SWAP = ["c.remove(1); c.add(1)", "c.add(9); c.discard(1)", "c.add(c.pop())", "c ^= {1, 9}"]
DICTS = ["w.table", "{1: 1, 2: 2, 3: 3}", "defaultdict(int, w.table)", "Counter(w.table)", "OrderedDict(w.table)"]
CASES = {
    **dict.fromkeys(DICTS, (ANY_LOOP + DICT_LOOP, DICT_SWAP)),
    **dict.fromkeys(["w.tags", "{1, 2, 3}"], (ANY_LOOP, SET_SWAP)),
    "OrderedDict(w.table.items())": (["c"], ["c.move_to_end(1)", "c.move_to_end(2, last=False)"]),
    "Counter([1, 2, 3])": (["c", "c.elements()"], ["c -= Counter([1]); c[9] = 1"]),
}


@pytest.mark.parametrize("made", CASES)
def test_the_step_after_a_removal_fails(made):
    sources, swaps = CASES[made]
    pairs = [(source, swaps[0]) for source in sources] + [(sources[0], swap) for swap in swaps[1:]]
    bodies = [f"c = {made}\nfor _ in {source}:\n    print()\n    {swap}" for source, swap in pairs]
    with running(HEAD + "".join(function(body, f"def f{at}(w):") for at, body in enumerate(bodies))) as program:
        for at, body in enumerate(bodies):
            program.printed.clear()
            problem = program.problem(f"f{at}")
            assert "gained or lost a key during a loop" in problem.message and "list(" in problem.hint, body
            assert len(program.printed) == 1, body


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("for k in c:\n    c[k] = c.pop(k)\n    break", [2, 3, 1]),
        ("for k in list(c):\n    c[k + 3] = c.pop(k)", [4, 5, 6]),
        ("k = next(iter(c))\nc[k] = c.pop(k)\nfor k in c:\n    c[k] += 1", [2, 3, 1]),
        ("for k in c:\n    c.pop(9, None)\n    dict(c).pop(k)", [1, 2, 3]),
        ("c = Counter(c)\nfor k in c:\n    del c[9]\n    c += Counter([k])", [1, 2, 3]),
        ("c = OrderedDict(c)\nfor k in c:\n    c.move_to_end(3)\n    c.move_to_end(1, last=False)", [1, 2, 3]),
        ("done = iter(c)\nlist(done)\nc[1] = c.pop(1)\nnext(done, None)", [2, 3, 1]),
    ],
)
def test_other_loops_go_on(body, result):
    with running(HEAD + function(f"c = w.table\n{body}\nreturn list(c)", "def main(w):")) as program:
        assert program.call() == result


def test_a_loop_is_remembered_for_as_long_as_it_can_go_on_and_no_longer():
    body = """
        held = iter(w.table)
        for n in range(1000):
            next(iter({n: n}))
        w.table[1] = w.table.pop(1)
        next(held)
    """
    with running(HEAD + function(body, "def main(w):")) as program:
        assert "during a loop" in program.problem().message
    assert len(loops._loops) < 100
