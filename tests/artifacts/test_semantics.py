"""Seeded random programs, against the interpreter, Python's own evaluation and their own canonical text."""

import ast
import math
import re
import sys
from random import Random

import pytest

from worldcode_artifacts import Invalid, compile_program, diff, interface, interpret

BIG = sys.float_info.max
WIDE = interface(
    {"a": (-BIG, BIG), "b": (-4, 4), "c": (1, 1e200)}, {"p": (-BIG, BIG), "q": (1, 3)}, {"m": (-9, 9)}, 256
)
TAME = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, -2.75, 0.1]
WILD = [*TAME, BIG, -BIG, 5e-324, 1e200, math.nan, math.inf, -math.inf, True, 2, 10**400, -(10**400)]
SIGNS = ["+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "!=", "and", "or"]


def expression(random, names, depth):
    def inner():
        return expression(random, names, depth - 1)

    if not depth or random.random() < 0.15:
        return random.choice([*names, *names, "0", "1", "2.", ".5", "1_0", "True", "False", "1e308", "3e-320"])
    return random.choice(
        [lambda: f"{inner()} {random.choice(SIGNS)} {inner()}"] * 7
        + [
            lambda: f"({inner()})",
            lambda: f"{random.choice('-+')}{inner()}",
            lambda: f"(not {inner()})",
            lambda: f"({inner()} if ({inner()}) else {inner()})",
            lambda: f"abs({inner()})",
            lambda: f"{random.choice(['min', 'max'])}({', '.join(inner() for _ in range(random.randint(2, 3)))})",
            lambda: f"clamp({inner()}, {inner()}, {inner()})",
        ]
    )()


def source(random, depth=3):
    names, lines = list("abcpqm"), []
    for target in [*random.choices(["t0", "t1", "t2", "p", "q", "m", "m"], k=random.randint(0, 4)), "p"]:
        sign = random.choice(["=", "=", "=", "+=", "-=", "*=", "/=", "//=", "%="]) if target in names else "="
        lines.append(f"{target} {sign} {expression(random, names, random.randint(0, depth))}")
        names.append(target)
    return "\n".join(lines)


class Floats(ast.NodeTransformer):
    """Python has ints as well, and lets a float overflow."""

    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.AugAssign):
            value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
            return ast.Assign([node.target], self.checked(value))
        return self.checked(node) if isinstance(node, ast.Constant | ast.BinOp | ast.Compare | ast.UnaryOp) else node

    def checked(self, node):
        return ast.Call(ast.Name("finite", ast.Load()), [node], [])


def clamp(x, low, high):
    return min(max(x, low), high)


def in_python(text):
    code = compile(ast.fix_missing_locations(Floats().visit(ast.parse(text))), "", "exec")

    def run(*values):
        scope = {"finite": lambda x: clamp(float(x), -BIG, BIG), "clamp": clamp, "p": 0.0, "q": 1.0}
        scope |= {name: clamp(x, *ends) for x, (name, ends) in zip(values, WIDE.sensors + WIDE.memory, strict=True)}
        exec(code, scope)
        return tuple(clamp(scope[name], *ends) for name, ends in WIDE.actuators + WIDE.memory)

    return run


def test_every_result_is_a_float_in_range_and_the_interpreter_agrees():
    random = Random(1)
    for _ in range(160):
        program = compile_program(source(random), WIDE)
        for _ in range(15):
            values = random.choices(WILD, k=4)
            results = program.run(*values)
            assert repr(results) == repr(interpret(program, *values)), (program.source, values)
            for x, (_, (low, high)) in zip(results, WIDE.actuators + WIDE.memory, strict=True):
                assert type(x) is float and low <= x <= high and repr(x) != "-0.0"


def test_programs_and_their_canonical_texts_compute_what_python_does():
    random, compared = Random(2), 0
    for _ in range(100):
        text = source(random)
        program = compile_program(text, WIDE)
        again = compile_program(program.canonical, WIDE)
        assert (again.id, again.canonical, again.instructions) == (program.id, program.canonical, program.instructions)
        python = in_python(text)
        for _ in range(8):
            values = random.choices([*TAME, BIG], k=4)
            try:
                expected = python(*values)
            except ZeroDivisionError:
                continue
            compared += 1
            assert program.run(*values) == again.run(*values) == expected, (text, values)
    assert compared > 400


def test_random_tokens_are_accepted_only_as_python_reads_them():
    random, accepted = Random(3), 0
    words = [*SIGNS, *"abm" * 6, "1", "2.5", "not", "not", "-", "if", "else", "(", ")", "min(", "abs(", ","]
    for _ in range(1500):
        text = "p = " + " ".join(random.choices(words, k=random.randint(1, 6)))
        try:
            program = compile_program(text, WIDE)
        except Invalid:
            if not re.search("[(,]", text):
                with pytest.raises(SyntaxError):
                    compile(text, "", "exec")
            continue
        accepted += 1
        if not re.search("[/%]", text):
            assert program.run(3.0, -2.0, 1.0, 0.5) == in_python(text)(3.0, -2.0, 1.0, 0.5), text
    assert accepted > 120


def test_damaged_text_compiles_or_is_refused_on_a_line_that_it_has():
    random, refused = Random(4), 0
    junk = [*"()[]{}:;,.=\\'\"`#\n\r\t\0é\ud800", "```", "if", "def", "'''", "1e", "min", ": int", "\\\n", "**"]
    for _ in range(800):
        text = source(random, 1)
        for _ in range(random.randint(1, 3)):
            at = random.randint(0, len(text))
            text = text[:at] + random.choice(junk) + text[at + random.choice([0, 1, 99]) :]
        try:
            shown = compile_program(text, WIDE).source
        except Invalid as invalid:
            refused, shown = refused + 1, str(invalid)
            assert all(1 <= p.line <= len(text.splitlines()) + 1 and p.hint for p in invalid.problems)
        assert shown.replace("\n", "").isprintable()
    assert refused > 400


def test_local_names_and_layout_change_neither_id_nor_diff():
    random = Random(5)
    for _ in range(60):
        text = source(random)
        other = re.sub(r"\bt(\d)", lambda m: f"_{(int(m[1]) + 1) % 3}", text).replace("1_0", "1e1")
        other = other.replace(" ", " \t").replace("\n", " # note\r\n\r\n")
        old, new = compile_program(text, WIDE), compile_program(other, WIDE)
        assert old.id == new.id
        assert {line[0] for line in diff(old, new).split("\n")} == {" "}, diff(old, new)


def test_programs_that_share_an_id_or_have_no_diff_compute_the_same():
    random, seen, merged = Random(6), {}, 0
    points = [random.choices(TAME, k=4) for _ in range(12)]
    lines = ["p = b", "p = m", "m = b", "m = p", "p += 1", "t = m", "t = 1", "p = t", "m = m", "q = p", "q = t"]
    lines += [f"p = {x} {sign} {y}" for sign in ("-", "*", "<", ">", "or") for x, y in ("bm", "mb")]
    for _ in range(120):
        chosen = [*random.choices(lines, k=3), random.choice(["p += 1", "p = t", "q = p"])]
        texts = ["\n".join(["t = b", *order]) for order in (chosen, random.sample(chosen, 4))]
        programs = [compile_program(text, WIDE) for text in texts]
        for text, program in zip(texts, programs, strict=True):
            python = in_python(text)
            results = [python(*point) for point in points]
            first = seen.setdefault(program.id, (text, results))
            merged += first[0] != text
            assert first[1] == results, (first[0], text)
        if programs[0].id != programs[1].id:
            assert re.search("(?m)^[-+]", diff(*programs)), texts
    assert merged > 25


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"p = b {sign} {zero}", 0) for sign in ("/", "//", "%") for zero in ("0", "(b - b)")),
        ("p = a * a / a", 1),
        ("p = (-a - a) / a", -1),
        ("p = a // 1e-300 / a", 1),
        ("p = clamp(b, 3, 1)", 1),
        ("p = b and 7", 7),
        ("p = q", 1),
        ("q = 9; p = q", 9),
    ],
)
def test_the_corners(text, expected):
    assert compile_program(text, WIDE).run(BIG, 2.0, 1.0, 0.0)[0] == expected


def test_a_limit_holds_however_often_an_actuator_is_written(planter):
    assert compile_program("water += 1\nwater += 1\nfan += 1\nseen += 5", planter).run(0, 0, 6) == (1, 3, 9)
    assert compile_program("water = 7\nwater -= 6.5", planter).run(0, 0, 99) == (0.5, 2, 9)


def test_sensors_are_clamped_and_nan_is_the_rest_value():
    program = compile_program("p = b; m = c", WIDE)
    assert program.run(0, 10**400, math.nan, 0) == (4, 1, 1)
    assert program.run(0, math.nan, -math.inf, 0) == (0, 1, 1)


def test_the_longest_chains_compile():
    for text in ("p = b" + " * b" * 255, "p = " + "".join(f"{n} if b < {n} else " for n in range(127)) + "a"):
        program = compile_program(text, WIDE)
        assert program.run(1, 3, 1, 0) == interpret(program, 1, 3, 1, 0)
        assert compile_program(program.canonical, WIDE).id == program.id
