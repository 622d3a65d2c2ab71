"""Every operation of the language at two sizes, in the VM in this process, and in plain CPython.

An operation *grows* if ten times the size slows it much more than it slows CPython. It is *cheap* if a unit of its fuel
buys much more time than a unit does in an ordinary loop.
"""

import ast
import dataclasses
import gc
import random
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

from worldcode.engine.programs import assemble
from worldcode.kernel.definitions import Definition
from worldcode.kernel.features import load_program
from worldcode.kernel.language import LANGUAGE
from worldcode.kernel.session import Session
from worldcode.kernel.writing_context import WritingContext
from worldcode_vm import meter
from worldcode_vm.limits import Limits
from worldcode_vm.machine import Machine, Source
from worldcode_vm.runtime.attributes import METHODS
from worldcode_vm.runtime.builtin_names import BUILTINS
from worldcode_vm.runtime.random import Random
from worldcode_vm.special_names import SPECIAL_METHODS
from worldcode_vm.state import journal
from worldcode_vm.state.sets import FrozenSet, Set
from worldcode_vm.stdlib import MODULES

from ..timing import Row

SIZES = (500, 5_000)
MOST_GROWTH = 4  # times CPython's own
MOST_TIME_FOR_FUEL = 10  # times the ordinary loop's
_LEAST_SECONDS = 0.002  # of one timing
_ORDINARY_LOOP = "w.total += xs[i % n] * 2"

_HEAD = """
import bisect, collections, copy, dataclasses, enum, functools, heapq, itertools, math, operator, re, statistics, typing
from dataclasses import dataclass, field
class Color(enum.Enum):
    RED = 1
    BLUE = 2
class Pair(typing.NamedTuple):
    left: int
    right: int
@dataclass(frozen=True, order=True)
class Spot:
    x: int
    y: int = 0
@dataclass
class Bag:
    size: int = 0
    things: list[int] = field(default_factory=list)
class Dog:
    def sound(self): return 1
class Puppy(Dog):
    def sound(self): return super().sound()
class Pet(Record):
    name: str = "Rex"
    age: int = 0
@dataclass(frozen=True)
class Coin:
    cents: int
{coin_methods}
class Box:
    def __init__(self, things): self.things = things
{box_methods}
class World(Record):
{fields}
"""
# The state's fields, each with its type and its value at size `n`.
_STORED = {
    "total": ("int", "0"),
    "name": ("str", "''"),
    "color": ("Color", "Color.BLUE"),
    "spot": ("Spot", "Spot(0)"),
    "pot": ("Coin", "Coin(0)"),
    "pair": ("Pair", "Pair(0, 0)"),
    "at": ("tuple[int, int]", "(0, 0)"),
    "pet": ("Pet", "Pet()"),
    "bag": ("Bag", "Bag()"),
    "xs": ("list[int]", "[k * 7919 % n for k in range(n)]"),
    "pets": ("list[Pet]", "[Pet(age=k * 7919 % n) for k in range(n)]"),
    "grid": ("list[list[int]]", "[[k] for k in range(n)]"),
    "tags": ("set[int]", "set(range(n))"),
    "table": ("dict[int, int]", "dict.fromkeys(range(n), 1)"),
    "kennel": ("dict[int, Pet]", "{k: Pet() for k in range(n)}"),
    "cells": ("dict[tuple[int, int], int]", "{(k, 2): 1 for k in range(n)}"),
    "visits": ("dict[Spot, int]", "{Spot(k): 1 for k in range(n)}"),
    "colors": ("dict[Color, int]", "{Color.RED: 1}"),
}
_LOCAL = {
    **{name: _STORED[name][1] for name in ("xs", "pet", "pets", "tags", "table")},
    "ys": _STORED["xs"][1],
    "ones": "[1] * n",
    "row": "[3, 1, 2]",
    "few": "{1, 2, 3}",
    "big": "3**2000",
    "tuple_": "tuple(range(n))",
    "reals": "[1 + k * 7919 % n / 7 for k in range(n)]",
    "words": "[str(k * 7919 % n) for k in range(n)]",
    "pairs": "[(k * 7919 % n, k) for k in range(n)]",
    "spots": "[Spot(k * 7919 % n) for k in range(n)]",
    "tree": "[[k, (k, 'a'), {'b': [k]}] for k in range(n)]",
    "text": r"'to be, or\n' * (n // 10)",
    "accented": r"'tö be, ör\n' * (n // 10)",
    "frozen": "frozenset(range(n))",
    "groups": "collections.defaultdict(int, dict.fromkeys(range(n), 1))",
    "ordered": "collections.OrderedDict(dict.fromkeys(range(n), 1))",
    "counts": "collections.Counter(range(n))",
    "queue": "collections.deque(range(n))",
    "coin": "Coin(1)",
    "box": "Box([1, 2, 3])",
}
_ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]
_COIN_METHODS = {
    **{side + name: "return Coin(self.cents + 1)" for name in _ARITHMETIC for side in ("", "r")},
    **dict.fromkeys(("neg", "pos", "abs", "invert", "round", "int", "lt", "le", "gt", "ge"), "return self.cents"),
    **dict.fromkeys(("str", "repr", "format"), "return 'coin'"),
    "float": "return 1.0",
}
_BOX_METHODS = {
    **{f"i{name}": "return self" for name in _ARITHMETIC if name not in ("mod", "pow")},
    **dict.fromkeys(("eq", "ne", "bool", "len", "call", "next"), "return True"),
    **dict.fromkeys(("contains", "getitem", "setitem", "delitem"), "return True"),
    **dict.fromkeys(("iter", "reversed"), "return iter(self.things)"),
}


class Case(NamedTuple):
    table: str
    code: str


class Cost(NamedTuple):
    """Of one round of a case's loop."""

    seconds: float
    fuel: float


class _PlainRecord:
    """What stands for Record in CPython."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls)


def cases() -> Iterator[Case]:
    table, receivers = "", [""]
    for line in Path(__file__).with_name("operations.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([\w ]+)(?:: (.*))?\]", line) if " for " not in line else None:
            table, receivers = heading[1], (heading[2] or "").split(", ")
        elif line and not line.startswith("#"):
            codes = (re.sub(r"\bit\b", receiver, line).replace("⏎", "\n") for receiver in receivers)
            yield from (Case(table, code) for code in codes)


def not_covered() -> list[str]:
    """What the product's tables have, that can be called or applied, and that no case names."""
    tables: dict[str, dict[str, Any]] = {"builtins": BUILTINS, **MODULES}
    tables |= {kind.__name__.replace("DefaultDict", "defaultdict"): methods for kind, methods in METHODS.items()}
    for title, kind in {"set": Set, "frozenset": FrozenSet, "random": Random, "ctx": WritingContext}.items():
        tables[title] = {name: getattr(kind, name) for name in dir(kind) if name[0] != "_"}
    named = {(case.table, word) for case in cases() for word in re.findall(r"\w+", case.code)}
    missing = [
        f"{title}.{name}"
        for title, members in tables.items()
        for name, member in members.items()
        if callable(member) and (title, name) not in named
        if not (isinstance(member, type) and issubclass(member, Exception))
    ]
    used = {type(node) for case in cases() for node in ast.walk(ast.parse(case.code))}
    operators = [kind for base in (ast.operator, ast.unaryop, ast.cmpop) for kind in base.__subclasses__()]
    missing += [kind.__name__ for kind in operators if kind not in used and kind is not ast.MatMult]
    return missing + [name for name in SPECIAL_METHODS if name not in _source(Case("special methods", "pass"))]


def _source(case: Case) -> str:
    """A program whose `case` makes the values that the code names, and runs the code between two calls of `stamp`."""
    # To define an operator changes how all of a program is compiled, so only the cases about them do.
    methods = [
        "\n".join(f"    def __{name}__(self, a=0, b=0): {body}" for name, body in bodies.items())
        for bodies in ((_COIN_METHODS, _BOX_METHODS) if case.table == "special methods" else ({}, {}))
    ]
    stored = [name for name in _STORED if name == "total" or re.search(rf"\bw\.{name}\b", case.code)]
    fields = "\n".join(f"    {name}: {_STORED[name][0]}" for name in stored)
    local = [f"{name} = {value}" for name, value in _LOCAL.items() if re.search(rf"(?<![.\w]){name}\b", case.code)]
    body = [*local, "stamp()", "for i in range(rounds):", textwrap.indent(case.code, "    "), "stamp()"]
    return (
        _HEAD.format(coin_methods=methods[0], box_methods=methods[1], fields=fields)
        + f"def world(n): return World({', '.join(f'{name}={_STORED[name][1]}' for name in stored)})\n"
        + "def case(w, random, ctx, n, rounds, stamp):\n"
        + textwrap.indent("\n".join(body), "    ")
    )


def _cost(play: Callable[[int, Callable[[], None]], object]) -> Cost:
    """The better of two timings, with as many rounds as make one long enough."""

    def timed(rounds: int) -> Cost:
        stamps: list[tuple[float, int]] = []
        play(rounds, lambda: stamps.append((process_time(), meter.left())))
        (began, had), (ended, left) = stamps
        return Cost((ended - began) / rounds, (had - left) / rounds)

    rounds = 1
    timed(rounds)  # the first write to a stored value may index it, once
    while (cost := timed(rounds)).seconds * rounds < _LEAST_SECONDS:
        rounds = int(1.5 * _LEAST_SECONDS / cost.seconds) + 1
    return min(cost, timed(rounds))


@cache
def _session() -> Session:
    """Of an empty world. It is what `ctx` belongs to."""
    return Session(load_program(assemble("from worldcode.lang import Record\nclass World(Record): pass"), (), print))


def costs_in_vm(case: Case) -> list[Cost]:
    """The case's cost at each size."""
    ctx = WritingContext(_session(), Definition("action", "case", None, {}, {}), 1, "ada")
    source = Source("world.py", "from lang import Record, act, require\n" + _source(case))
    machine = Machine({"world": source}, {"lang": LANGUAGE}, Limits(rule_fuel=10**12))
    names = machine.load("world")

    def cost_at(size: int) -> Cost:
        world = machine.call(names["world"], (size,), "rule_fuel", True)
        world._vm_up = journal.ROOT
        journal.commit()

        def play(rounds: int, stamp: Callable[[], None]) -> None:
            machine.call(names["case"], (world, Random("scan"), ctx, size, rounds, stamp), "rule_fuel", True)
            _session().events.clear()
            journal.rollback(0)

        cost = _cost(play)
        world._vm_up = None
        journal.loose.append(world)
        journal.commit()
        return cost

    try:
        return [cost_at(size) for size in SIZES]
    finally:
        machine.close()


def _growth_in_cpython(case: Case) -> float:
    """How much longer the larger size takes. Where this CPython lacks the operation, in proportion."""
    names: dict[str, Any] = {"Record": _PlainRecord, "print": str, "__name__": __name__}
    exec(_source(case), names)

    def seconds_at(size: int) -> float:
        world = names["world"](size)
        return _cost(lambda rounds, stamp: names["case"](world, random.Random(0), None, size, rounds, stamp)).seconds

    try:
        small, large = map(seconds_at, SIZES)
    except (AttributeError, NameError):
        return SIZES[1] / SIZES[0]
    return large / small


def _ordinary_seconds() -> float:
    """What a unit of fuel buys in an ordinary loop, just now."""
    return min(cost.seconds for _ in range(5) for cost in costs_in_vm(Case("", _ORDINARY_LOOP)))


def _finds(case: Case, ordinary: float) -> dict[str, float]:
    """What is wrong with a case, and by what factor."""
    small, large = costs_in_vm(case)
    gc.collect(0)
    finds = {}
    growth = large.seconds / small.seconds
    if growth > MOST_GROWTH and (excess := growth / max(1, _growth_in_cpython(case))) > MOST_GROWTH:
        finds["grows"] = excess
    if (bought := max(cost.seconds / cost.fuel for cost in (small, large)) / ordinary) > MOST_TIME_FOR_FUEL:
        finds["cheap"] = bought
    return finds


def operations() -> Iterator[Row]:
    everything = list(cases())
    flagged = 0
    gc.disable()  # its pauses would fall on cases at random
    try:
        ordinary = _ordinary_seconds()
        yield Row(f"a unit of fuel in a loop of `{_ORDINARY_LOOP}`", f"{ordinary * 1e9:.0f} ns")
        for case in everything:
            first = _finds(case, ordinary)
            # A find counts only if it is seen twice. The loop is timed anew, as the machine may have slowed since.
            again = _finds(case, _ordinary_seconds()) if first else {}
            finds = {kind: min(first[kind], again[kind]) for kind in first if kind in again}
            flagged += bool(finds)
            title = "`{}`".format(case.code.replace("\n", "; ").replace("|", r"\|"))
            if "grows" in finds:
                yield Row(title, f"grows {finds['grows']:.0f}x as much as in CPython", f"<= {MOST_GROWTH}x", False)
            if "cheap" in finds:
                yield Row(title, f"its fuel buys {finds['cheap']:.0f}x the time", f"<= {MOST_TIME_FOR_FUEL}x", False)
    finally:
        gc.enable()
    yield Row("operations flagged", f"{flagged} of {len(everything)}", "0", not flagged)
    yield Row("operations not covered", ", ".join(not_covered()) or "none")
