"""Fuel and the other limits: every program ends, by name, and at the same point everywhere."""

import tracemalloc

import pytest

from support.vm_harness import cases, function, problems_of, running
from support.vm_programs import pure_program, state_program
from worldcode_vm.errors import Failed
from worldcode_vm.plain_data import Exporter


def kind_of_failure(body, **limits):
    return problems_of(function(body), **limits)[0].kind


def test_fuel_spent_is_the_same_on_every_python():
    spent = []
    for seed in range(4):
        with running(pure_program(seed)) as program:
            program.call()
            spent.append(program.fuel)
        with running(state_program(seed, 1)) as program:
            program.call("step0")
            spent.append(program.fuel)
    assert spent == [76, 13, 96, 17, 77, 7, 62, 25]  # to change these is to change SEMANTICS


def test_a_call_that_fails_reports_only_what_it_spent():
    with running(function("for _ in range(5): pass\n1 / 0")) as program:
        assert (program.problem().kind, program.fuel) == ("error", 6)


@pytest.mark.parametrize(
    "body",
    cases("""
        try: spin()⏎except: pass
        try: spin()⏎except Exception: pass
        try: spin()⏎finally: return 1
        try: spin()⏎finally: raise ValueError
        try: [0] * 10**9⏎finally: return 1
        while True:⏎ try: spin()⏎ finally: continue
        def again():⏎ try: spin()⏎ finally: again(), again()⏎again()
        def hide():⏎ try: spin()⏎ finally: return 1⏎try: hide()⏎finally: return 2
        sorted([1, 2], key=lambda _: spin())
        next((spin() for _ in [1]), None)
    """),
)
def test_running_out_of_fuel_cannot_be_caught(body):
    source = function("while True: pass", "def spin():") + function(body)
    assert [problem.kind for problem in problems_of(source, action_fuel=1000)] == ["fuel"]


HUGE = cases("""
    2 ** N
    pow(N, N)
    1 << N
    round(1, -N)
    int("1" * 100_000, 2)
    x = 3⏎while True: x *= x
    x = 3⏎while True: x = -1 % (x * x)
    x = 3⏎while True: [x] = {x * x: 0}
    x = 3⏎while True:⏎ try: {}[x * x]⏎ except KeyError as error: x = error.args[0]
    "ab" * N
    N * [0]
    x = (0,)⏎x *= N
    x = [0]⏎x *= N
    x = "a"⏎while True: x += x
    x = [0]⏎while True: x.extend(x)
    x = "a"⏎while True: x = f"{x}{x}"
    "a".ljust(N)
    "a".center(N)
    "1".zfill(N)
    f"{1:{N}}"
    f"{1.0:.{N}f}"
    format(1, "0" * 40 + str(N))
    "{:{}}".format(1, N)
    f"%{N}d" % 1
    ("a" * 10_000).join(["b"] * 10_000)
    ("a" * 10_000).replace("", "b" * 10_000)
    print(*range(10_000), sep="a" * 10_000)
    list(range(N))
    set(range(N))
    sorted(range(N))
    sum(range(N))
    max(range(N))
    all(range(1, N))
    dict.fromkeys(range(N))
    dict(zip(range(N), range(N)))
    tuple(map(abs, range(N)))
    next(filter(callable, range(N)))
    0.5 in range(N)
    -1 in iter(range(N))
    [*range(N)]
    len(*range(N))
    a, *b = range(N)
    for a, (b, *c) in [(1, range(N))]: pass
    [b for a, *b in [range(N)]]
    x = []⏎x += range(N)
    x = []⏎x[:] = range(N)
    {}.keys() | range(N)
    match [range(N)]:⏎ case [[a, *b]]: pass
    def g(): yield from range(N)⏎list(g())
    doubled(list) == doubled(list)
    doubled(tuple) < doubled(tuple)
    doubled(list) in [doubled(list)]
    {doubled(tuple)}
    x = [1][0]⏎if x < 2:⏎ x = "a"⏎ x * N
    x = [1][0]⏎x < 2 and (x := "a") and x * N
    x = ["a"][0]⏎if x == 2 or x < "b": x * N
    x = [1][0]⏎if x < 2: later = (x * N for _ in "a")⏎x = "a"⏎list(later)
    x = [1][0]⏎def change():⏎ nonlocal x⏎ x = "a"⏎if x < 2:⏎ change()⏎ x * N
    x = [1][0]⏎change = (x := c for c in "a")⏎if x < 2 and next(change): x * N
    {}.get(doubled(tuple))
    max(doubled(list), doubled(list))
    sorted([doubled(list), doubled(list)])
    repr(doubled(list))
    Literal[("a" * 10_000,) * 10_000]
    tuple[(Literal["a" * 10_000],) * 10_000]
    Pair(FROZEN)
""")
HUGE_HEAD = """
from typing import Literal
from lang import Record
class Pair(Record):
    left: "Pair | None" = None
    right: "Pair | None" = None
N, FROZEN = 10**9, None
for _ in range(60):
    FROZEN = Pair(FROZEN, FROZEN)
def doubled(kind):
    value = kind()
    for _ in range(60):
        value = kind([value, value])
    return value
"""


@pytest.mark.parametrize("body", HUGE)
def test_a_huge_operation_is_refused_before_it_runs(body):
    with running(HUGE_HEAD + function(body), action_fuel=30_000) as program:
        tracemalloc.start()
        try:
            kind, peak = program.problem().kind, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert kind in ("fuel", "integer_bits")
    assert peak < 20_000_000


def test_a_search_that_fails_does_not_print_what_it_looked_for():
    with running(HUGE_HEAD + function("[].index(doubled(list))")) as program:
        assert program.problem().message == "ValueError: the item is not there"


LINEAR = cases("""
    xs + xs
    xs[1:]
    xs == xs[:0] + xs
    -1 in xs
    xs.count(0)
    xs.copy()
    w.xs.insert(0, 0)
    del w.xs[0]
    w.xs.reverse()
    w.xs = xs
    w.name = text
    min(xs)
    str(xs)
    World()
    w == w
    match w:⏎ case World(xs=[_, *rest]): pass
    match table:⏎ case {0: _, **rest}: pass
    table | table
    {**table}
    table.copy()
    -1 in table.values()
    table.keys() == table.keys()
    members & members
    members <= members
    frozenset(members)
    {row: 0}
    row in members
    row is row[:]
    try: "" % row⏎except TypeError: pass
    text + text
    text[1:]
    text < text
    "b" in text
    text.upper()
    text.split()
    text.strip()
    text.rfind("b")
    text.startswith(text)
    hasattr(w, text)
    print(end=text)
""")
LINEAR_HEAD = """
from lang import Record
N = 4096
xs, text = list(range(N)), "a" * (16 * N)
row, table, members = tuple(xs), dict.fromkeys(xs), set(xs)
class World(Record):
    xs: list[int] = xs
    name: str = ""
"""


@pytest.mark.parametrize("body", LINEAR)
def test_work_on_a_large_value_costs_by_its_size(body):
    with running(LINEAR_HEAD + function(body, "def main(w):")) as program:
        program.call()
        assert program.fuel >= 4096 // 256


@pytest.mark.parametrize(
    "template",
    cases("""
        WIDE
        (lambda: WIDE)()
        [WIDE for _ in [0]]
        [0 for _ in [0] if WIDE]
        [0 for _ in [0] for _ in WIDE]
        for _ in WIDE: break
        for _ in []: pass⏎else: WIDE
        def f(a=WIDE): pass
    """),
)
def test_long_code_costs_by_its_length_each_time_that_it_runs(template):
    def cost(times):
        wide = f"[{'0, ' * 2000}]"
        repeated = template.replace("in [0]", f"in range({times})", 1)
        if repeated == template:
            repeated = function(template, f"for _ in range({times}):")
        with running(function(repeated.replace("WIDE", wide))) as program:
            program.call()
            return program.fuel

    assert cost(2) - cost(1) >= 10


@pytest.mark.parametrize(
    "body",
    cases("""
        main()
        try: main()⏎except Exception: pass
        def ping(): pong()⏎def pong(): ping()⏎ping()
        f = lambda: f()⏎f()
        sorted([1], key=lambda _: main())
        def g(): yield from g()⏎list(g())
        x = []⏎x.append(x)⏎x == [x]
        x = ()⏎for _ in range(1000): x = (x,)⏎{x}
        x = []⏎for _ in range(1000): x = [x]⏎repr(x)
        x = [1]⏎for _ in range(6100): x = enumerate(x)⏎next(x)
        x = [1]⏎for _ in range(6100): x = zip(x)⏎next(x)
        x = [1]⏎for _ in range(6100): x = map(abs, x)⏎next(x)
        x = [1]⏎for _ in range(6100): x = (y for y in x)⏎next(x)
    """),
)
def test_endless_depth_is_refused_by_name(body):
    [problem] = problems_of(function(body))
    assert problem.kind == "call_depth" and "call_depth = 200" in problem.message


@pytest.mark.parametrize("layer", ["zip(x)", "map(abs, x)", "(y for y in x)"])
@pytest.mark.slow
def test_a_long_chain_of_iterators_is_freed_without_a_crash(layer):
    assert problems_of(function(f"x = [1]\nfor _ in range(100_000): x = {layer}")) == ()


@pytest.mark.parametrize("step", ["down(n - 1)", "max([n - 1], key=down)", "sum(down(m) for m in [n - 1])"])
@pytest.mark.parametrize("body", ["return n and {}", "return 0 if n < 1 else {}", "if not n: return 0\nreturn {}"])
def test_call_depth_is_exact(body, step):
    with running(function(body.format(step), "def down(n):")) as program:
        program.call("down", 199)
        assert program.problem("down", 200).kind == "call_depth"
        program.call("down", 199)


def nested(header, levels, footer=""):
    body = "pass"
    for _ in range(levels):
        body = function(body, header) + footer
    return body


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        pytest.param("x = 1\n" * 100_000, "source_bytes", id="long"),
        pytest.param("(" * 50 + "1" + ")" * 50, "nesting", id="brackets"),
        pytest.param("[" * 5000 + "]" * 5000, "nesting", id="more brackets"),
        pytest.param("1" + "+1" * 200, "nesting", id="sum"),
        pytest.param("-" * 50_000 + "1", "nesting", id="signs"),
        pytest.param(nested("for _ in []:", 19), "nesting", id="loops"),
        pytest.param(nested("try:", 9, "finally: pass"), "nesting", id="tries"),
        pytest.param("0x" + "f" * 3000, "integer_bits", id="number"),
    ],
)
def test_oversized_source_is_refused_by_name(body, kind):
    assert kind_of_failure(body) == kind


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("x = len('a') or 1\nx" + " + x" * 95, id="sum"),
        pytest.param("x = [0]\nif not x: main()\n" + nested("while x and x.pop():", 16, "else: pass"), id="loops"),
        pytest.param("x = 0\nif x: pass\n" + "elif x: pass\n" * 180, id="elifs"),
    ],
)
def test_source_just_within_the_limits_runs(body):
    assert problems_of(function(body)) == ()


CHAIN = """
from lang import Record
class Link(Record):
    next: "Link | None" = None
class World(Record):
    first: Link | None = None
def main(world, length):
    for _ in range(length):
        world.first = Link(world.first)
"""


@pytest.mark.parametrize("length", [1, 10_000])
def test_state_depth_is_refused_by_name(length):
    with running(CHAIN) as program:
        program.call("main", 64)
        before = program.dump()
        assert program.problem("main", length).kind == "state_depth"
        assert program.dump() == before


def test_exporting_a_value_that_doubles_is_refused_by_name():
    with running(HUGE_HEAD, view_bytes=10_000) as program, pytest.raises(Failed, match="view_bytes"):
        export = Exporter("view_bytes", lambda record, field: True, strict=True)
        program.machine.call(export, (program.names["FROZEN"],), "action_fuel")


def test_defaults_that_double_run_out_of_fuel():
    classes = "".join(f"class C{n + 1}(Record):\n a: C{n} = C{n}()\n b: C{n} = C{n}()\n" for n in range(40))
    source = f"from lang import Record\nclass C0(Record):\n n: int = 0\n{classes}"
    assert problems_of(source, rule_fuel=20_000)[0].kind == "fuel"
