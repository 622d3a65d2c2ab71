"""Who may write what, and who is told when a secret is read."""

import json

import pytest

from support.vm_harness import cases, function, problems_of, running
from worldcode_vm.errors import Failed
from worldcode_vm.state import journal

FIELDS = """
    n: int = 0
    xs: list[int] = [2, 1]
    table: dict[str, int] = {"a": 1}
    tags: set[int] = {1}
    pair: tuple[list[int], int] | None = ([1], 1)
"""
BOX = f"from lang import Record\nclass Box(Record):{FIELDS}class World(Record):\n    box: Box = Box()\n"
WRITES = cases("""
    box.n = 1
    box.n += 1
    box.n, _ = 1, 2
    for box.n in [1]: pass
    box.xs = []
    box.xs[0] = 5
    box.xs[len(box.xs) - 1] = 5
    [0 for box.xs[len(box.xs) - 1] in [5]]
    box.xs[:1] = []
    del box.xs[0]
    xs = box.xs⏎xs += [1]
    xs = box.xs⏎xs *= 2
    box.xs.append(1)
    box.xs.append(abs(1))
    [box.xs.append(abs(n)) for n in [1]]
    list.append(box.xs, 1)
    list(map(box.xs.append, [1]))
    getattr(box.xs, "pop")()
    import operator⏎operator.methodcaller("pop")(operator.attrgetter("xs")(box))
    import operator⏎operator.setitem(box.table, "a", 5)
    import operator⏎operator.delitem(box.xs, 0)
    import operator⏎operator.ior(box.tags, {2})
    import operator⏎operator.imul(box.xs, 2)
    import functools, operator⏎functools.reduce(operator.iadd, [[1]], box.xs)
    import functools⏎functools.partial(list.append, box.xs)(1)
    import functools⏎functools.cache(box.xs.append)(1)
    box.xs.sort()
    box.xs.reverse()
    box.xs.clear()
    box.xs.insert(0, 1)
    box.xs.remove(1)
    box.xs.extend([1])
    box.table["a"] += 1
    del box.table["a"]
    box.table.setdefault("b", 1)
    box.table.update(b=1)
    box.table.update({"b": 1})
    box.table.popitem()
    box.table.clear()
    table = box.table⏎table |= {"b": 1}
    box.tags.add(2)
    box.tags.pop()
    box.tags.discard(1)
    tags = box.tags⏎tags ^= {1}
    box.pair[0].pop()
    match box:⏎ case World(): pass⏎ case _ if box.xs.pop(): pass
""")
LEDGER = f"""
from lang import Sealed
class Ledger(Sealed):{FIELDS}
    def _add(self, n):
        self.n += n
        self.xs.append(n)
    def pay(self, n):
        self._add(abs(n))
    def read(self, items):
        return items[0] if isinstance(items, dict) else list(items)
"""
USES_LEDGER = """
from lang import Record
from ledger import Ledger
class World(Record):
    box: Ledger = Ledger()
"""


def writing(write, box="world.box"):
    return function(f"box = {box}\n{write}", "def main(world):")


@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_journalled_and_needs_a_writable_call(write):
    swallowed = function(write, "try:") + "finally: return"
    with running(BOX + writing(write) + writing(swallowed).replace("def main", "def quietly")) as program:
        before = json.dumps(program.dump())
        assert program.problem(writable=False).kind == program.problem("quietly", writable=False).kind == "read_only"
        assert json.dumps(program.dump()) == before
        program.call()
        assert json.dumps(program.dump()) != before
        journal.rollback(0)
        assert json.dumps(program.dump()) == before


@pytest.mark.parametrize("write", WRITES)
def test_a_module_level_value_cannot_change(write):
    with running(BOX + "BOXES = {1: [Box()]}\n" + writing(write, "BOXES[1][0]")) as program:
        assert "frozen" in program.problem().message
        assert program.names["BOXES"][1][0] == program.world.box


@pytest.mark.parametrize("write", [*WRITES, "world.box = Ledger()", "Ledger(n=5)", "box._add(-1)"])
def test_a_sealed_record_changes_only_through_its_own_module(write):
    source = USES_LEDGER + writing(write) + "def pay(world):\n    world.box.pay(3)\n"
    with running(source, {"ledger": LEDGER}) as program:
        assert "methods" in program.problem().hint
        program.call("pay")
        assert (program.world.box.n, program.world.box.xs) == (3, [2, 1, 3])


@pytest.mark.parametrize(
    "given",
    cases("""
        map(box.xs.append, [1])
        map(operator.setitem, [box.table], "a", [5])
        filter(operator.methodcaller("_add", 1), [box])
        map(getattr, [box], ["_add"])
        heapq.merge([1], key=box.xs.append)
        collections.defaultdict(box.xs.pop)
    """),
)
def test_what_a_sealed_record_is_given_does_not_run_with_its_rights(given):
    source = "import collections, heapq, operator" + USES_LEDGER + writing(f"box.read({given})")
    with running(source, {"ledger": LEDGER}) as program:
        assert "methods" in program.problem().hint


@pytest.mark.parametrize(
    "write",
    cases("""
        xs.append(keep())
        xs[keep() * 0] = 1
        [xs.append(keep()) for _ in [0]]
        [0 for xs[keep() * 0] in [1]]
        table.setdefault("k", keep())
        table[str(keep())] = 1
        table.update((str(keep()), 1) for _ in [0])
    """),
)
def test_a_write_is_journalled_when_its_own_argument_stores_the_target(write):
    start = "xs, table = [0], {}\ndef keep():\n box.xs, box.table = xs, table\n return 1\n"
    with running(BOX + writing(start + write)) as program:
        program.call()
        assert [node for node, key, _ in journal.entries if key is not journal.LINK and node is not program.world.box]


@pytest.mark.parametrize("write", ["xs[0] = n", "xs[abs(0)] = n", "xs.append(n)", "xs.append(abs(n))", "xs.pop()"])
@pytest.mark.parametrize("change", ["box.xs = xs", "swap()"])
def test_a_loop_notices_that_what_it_writes_to_is_now_stored(write, change):
    start = "xs = [2, 1, 0]\ndef swap():\n nonlocal xs\n xs = box.xs\n"
    with running(BOX + writing(f"{start}for n in [7, 8]:\n {write}\n if n == 7: {change}")) as program:
        program.call()
        stored = journal.node_of(program.world.box.xs)
        assert sum(node is stored and key is not journal.LINK for node, key, _ in journal.entries) == 1


@pytest.mark.parametrize(
    "source",
    cases("""
        def main(seen=[]): seen.append(1)
        def main(*, seen={}): seen[1] = 1
        def make():⏎ seen = []⏎ return lambda: seen.append(1)⏎main = make()
        main = [].append⏎ADD = main⏎main = lambda: ADD(1)
        VIEW = {1: []}.values()⏎def main(): list(VIEW)[0].append(1)
        class A(Record):⏎ SEEN = []⏎def main(): A.SEEN.append(1)
        class A(Record):⏎ SEEN = []⏎class B(A): pass⏎del A⏎def main(): B.SEEN.append(1)
        class A(Record):⏎ SEEN = []⏎ONE = A()⏎del A⏎def main(): ONE.SEEN.append(1)
        class A(Record):⏎ def note(self, seen=set()): seen.add(1)⏎def main(): A().note()
        class A(Record):⏎ N = 0⏎def main(): A.N = 1
        def main(): main.calls = 1
        import math⏎def main(): math.pi = 3
        ERROR = ValueError([])
        NUMBERS = iter([1, 2])
        import counters⏎STEP = counters.make()
    """),
)
def test_nothing_outside_the_state_outlasts_a_call(source):
    counters = "def make():\n n = 0\n def step():\n  nonlocal n\n  n += 1\n return step"
    refusals = "frozen|only a Record's fields|cannot be kept at module level|state outside World"
    with (
        pytest.raises(Failed, match=refusals),
        running(f"from lang import Record\n{source}", {"counters": counters}) as program,
    ):
        program.call()


def test_a_module_first_imported_by_a_failed_call_keeps_its_values():
    part = "from lang import Record\nclass A(Record):\n    n: int = 0\nONE = A()\nONE.n = 1\n"
    with running("def main(ok):\n    from part import ONE\n    assert ok\n    return ONE.n", {"part": part}) as program:
        program.problem("main", False)
        assert program.call("main", True) == 1


def test_a_call_from_within_a_call_does_not_hide_a_shared_value():
    with running(BOX + writing("box.pair = (box.xs, 0)\nimport part"), {"part": ""}) as program:
        assert program.problem().kind == "shared"


SECRETS = """
import copy
from lang import Record, Secret
class Person(Record):
    name: str = ""
    cash: Secret[int] = 5
    items: Secret[list[int]] = []
    def rich(self):
        return self.cash > 9
class Heir(Person):
    pass
class World(Record):
    a: Person = Person()
    b: Person = Person()
    heir: Heir = Heir()
"""


def secrets_read(body):
    read = []
    with running(SECRETS + function(body, "def main(w):")) as program:
        journal.mode.on_secret = lambda record, field: read.append(field)
        try:
            program.call()
        finally:
            journal.mode.on_secret = None
    return read


@pytest.mark.parametrize(
    "body",
    cases("""
        w.a.cash
        w.a.items
        w.heir.cash
        w.a.rich()
        getattr(w.a, "cash")
        getattr(w.a, "items", None)
        match w.a:⏎ case Person(cash=5): pass
        match w.a:⏎ case Person(_, 5): pass
        match 5:⏎ case w.a.cash: pass
        w.a == w.b
        w.a != w.b
        [w.a] <= [w.b]
        {1: w.a} == {1: w.b}
        w.a in [w.b]
        w.a in {1: w.b}.values()
        [w.b].count(w.a)
        [w.b].index(w.a)
        repr(w)
        str([w.a])
        print(w.a)
        f"{w.a}"
        format(w.a)
        "{}".format(w.a)
        "%s" % (w.a,)
        str(ValueError(w.a))
        sorted([(w.a, 1), (w.b, 0)])
        max([w.a, w.b], key=lambda person: person.cash)
        w.a.cash += 1
        w.a.items += [1]
        copy.copy(w.a)
        copy.deepcopy(w)
    """),
)
def test_every_read_of_a_secret_is_reported(body):
    assert secrets_read(body)


def test_other_reads_and_plain_writes_are_not_reported():
    assert secrets_read("w.a.name\nw.a is w.b\nw.a.cash = 1\nmatch w.a:\n case Person(name=''): pass") == []


def test_a_secret_has_no_second_name():
    [problem] = problems_of(SECRETS + function("getattr(w.a, '_vm_raw_cash')", "def main(w):"))
    assert "no attribute" in problem.message
