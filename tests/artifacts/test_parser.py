"""What is accepted, what is refused, and in what words."""

import math

import pytest

from worldcode_artifacts import Interface, Invalid, compile_program, diff, interface

PLAIN = "dry = 1 - moisture\nwater = dry * 2 if heat > 0 else 0\nfan = heat + seen"


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n\n```python\n{PLAIN}\n```\nIt's simple.",
        f"```\n{PLAIN}",
        f"{PLAIN}\n```",
        f"```python\n{PLAIN}```",
        "`" + PLAIN.replace("\n", "; ") + ";`",
        "\ufeff" + PLAIN.replace("\n", "\r\n").replace(" ", "\xa0"),
        "\n\t" + PLAIN.replace("\n", "  # é (\n\t"),
        "fan = seen + heat\nx = 1 / heat\nwater = (\n  2.0 * (True - moisture)  # why\n  if 0 < heat\n  else -0\n)",
        "x: float = 1 - \\\n moisture; x *= 4 / 2; water = y = x if heat > 0e0 else 0; seen = seen; fan = heat + seen",
    ],
)
def test_one_program_in_many_spellings(planter, text):
    program = compile_program(text, planter)
    assert program.id == compile_program(PLAIN, planter).id
    assert compile_program(program.source, planter).source == program.source


def test_what_a_program_tells(planter):
    program = compile_program(f"```py\r\n  {PLAIN.replace(chr(10), chr(10) + '  ')}  \r\n```", planter)
    assert (program.source, program.instructions, program.constants) == (PLAIN, 7, (0, 1, 2))
    assert compile_program(PLAIN, planter) is compile_program(PLAIN, planter)


def test_ranges_and_unused_names_leave_the_id_alone(planter):
    other = interface({"rain": (0, 1), "heat": (0, 1)}, {"fan": (7, 8), "water": (0, 2)}, instructions=9)
    text = "fan += heat\nwater = fan"
    assert compile_program(text, other).id == compile_program(text, planter).id


@pytest.mark.parametrize(
    ("text", "line", "message", "hint"),
    [
        ("if heat > 1:\n  water = 1\nelif seen:\n  water = 2\nelse:\n  water = 0", 1, "no `if`", "a if condition"),
        ("x = 1\nfor i in range(3):\n  water += i", 2, "no loops", "every tick"),
        ("def f(x):\n  water = x", 1, "define functions", "assignments"),
        ("return 1", 1, "returns nothing", "actuator"),
        ("import math", 1, "cannot import", "remove"),
        ("water = round(heat)", 1, "no function `round`", "// 1"),
        ("water = math.sqrt(heat)", 1, "no attributes", "bare names"),
        ("self.water = 1", 1, "no attributes", "bare names"),
        ("water = sensors['heat']", 1, "subscripts", "bare name"),
        ("'''Waters.\n'''\nwater = 1", 1, "no strings", "#"),
        ("water = heat ** 2", 1, "no `**`", "x * x"),
        ("water = heat && 2", 1, "no `&&`", "`and`"),
        ("water = heat \u2212 2", 1, "U+2212", "ASCII"),
        ("water, fan = 1, 2", 1, "no tuples", "one name"),
        ("water = 1 if heat", 1, "expected `else`", "both values"),
        ("water = 1 if heat = 2 else 0", 1, "`=` cannot", "`==`"),
        ("```\nx = (1 +\n  2\nwater = x\n```", 2, "never closed", "`)`"),
        ("water = 1)", 1, "closes nothing", "remove"),
        ("water = (1 +\n Moisure)", 2, "`Moisure` is not defined", "mean `moisture`? The sensors are moisture, heat"),
        ("water = true", 1, "not defined", "`True`"),
        ("x += 1\nwater = x", 1, "`x` is not defined", "earlier line"),
        ("heat = 1", 1, "is a sensor", "water, fan"),
        ("min = 1", 1, "word of the language", "another name"),
        ("water = clamp(heat, 1)", 1, "takes 3 values", "clamp(x, low, high)"),
        ("water = clamp(heat, low=0, high=1)", 1, "no names", "clamp(x, low, high)"),
        ("water = 2heat", 1, "not a number", "2 * x"),
        ("water = 1e999", 1, "too large", "1e308"),
        ("watter = 1\nseen = 1", 1, "writes no actuator", "`water` for `watter`"),
        ("", 1, "writes no actuator", "water, fan"),
        ("fan = 1\n```\nwater = 1\n```", 1, "outside the code block", "inside"),
        ("```\nwater = 1\n```\n```\nfan = 1\n```", 4, "second code block", "one program"),
        (None, 1, "must be text", "string"),
        pytest.param("water = " + "9" * 5000, 1, "longer than 40", "digits", id="number"),
        pytest.param("x" * 5000 + " = 1", 1, "longer than 40", "shorten", id="name"),
        *(pytest.param("water = " + s * 1900, 1, "nested", "names", id=s) for s in ("(", "-", "not ", "abs(")),
        pytest.param("water = 1\n" * 10**5, 801, "limit is 8,000", "shorten", id="characters"),
        pytest.param("water = 1\n" * 600, 513, "512 statements", "fewer", id="statements"),
        pytest.param("water += heat\n" * 70, 64, "71 instructions, and the limit is 64", "counts", id="instructions"),
        pytest.param("water = heat" + "+1" * 3900, 1, "3901 instructions", "counts", id="chain"),
    ],
)
def test_a_mistake_is_one_problem(planter, text, line, message, hint):
    with pytest.raises(Invalid) as caught:
        compile_program(text, planter)
    (problem,) = caught.value.problems
    assert problem.line == line and message in problem.message and hint in problem.hint
    assert len(str(problem)) < 400


def test_several_problems_are_reported_at_once_up_to_a_limit(planter):
    with pytest.raises(Invalid) as caught:
        compile_program("x = heat ** 2\nwater = x\n" + "".join(f"fan = u{n}\n" for n in range(30)), planter)
    assert [problem.line for problem in caught.value.problems] == [1, 3, 4, 5, 6, 7, 8, 9]


def test_the_limit_itself_is_allowed(planter):
    assert compile_program("water += heat\n" * 63, planter).instructions == 64


def test_a_program_whose_canonical_text_would_be_refused_is_refused():
    long = "s" * 40
    with pytest.raises(Invalid, match="over 8,000 characters"):
        compile_program(f"x = {long}\nout = x" + " - x" * 200, interface({long: (0, 1)}, {"out": (0, 1)}, None, 256))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actuators": {}}, "at least one actuator"),
        ({"sensors": ["a"]}, "sensors must be a dict"),
        ({"memory": {"out": (0, 1)}}, "same name as the actuator"),
        *(({"sensors": {name: (0, 1)}}, "name") for name in ("_1", "a b", "é", "", "min", "if", 3, "a" * 41)),
        *(({"sensors": {"a": ends}}, "range of the sensor `a`") for ends in [(1, 0), (0, math.inf), (0, "1"), 1, (1,)]),
        ({"sensors": {f"s{n}": (0, 1) for n in range(128)}}, "at most 128"),
        *(({"instructions": count}, "from 1 to 256") for count in (0, 257, 1.5)),
    ],
)
def test_a_bad_interface(change, message):
    with pytest.raises(ValueError, match=message):
        interface(**{"sensors": {}, "actuators": {"out": (0, 1)}} | change)


def test_an_interface_made_directly_is_validated_too():
    assert repr(compile_program("out = -1", Interface((), (("out", (-0.0, 1)),))).run()) == "(0.0,)"
    with pytest.raises(ValueError, match="finite"):
        compile_program("out = 1", Interface((), (("out", (0, math.nan)),)))


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("k = 2 - moisture\nwater = k * 2 if heat > 0 else 0\nfan = heat + seen", "-+  "),
        ("dry = 1 - moisture\ndry *= dry\nwater = dry * 2 if heat > 0 else 0\nfan = heat + seen", " +  "),
        ("fan = seen + heat; k = 1.0 - moisture; water = k * 2 if 0 < heat else 0", "   "),
        ("k = 1 - moisture\ndry = heat\nwater = dry * 2 if heat > 0 else 0", None),
        ("k = 1 - moisture\nwater = (k * 3  # more\n  if heat > 0 else 0)", " --++"),
    ],
)
def test_a_diff_shows_what_changed_in_the_authors_words(planter, text, marks):
    rows = diff(compile_program(PLAIN, planter), compile_program(text, planter)).split("\n")
    assert [row[1:] for row in rows if row[0] != "-"] == text.replace("; ", "\n").split("\n")
    assert all(row[1:] in PLAIN.split("\n") for row in rows if row[0] == "-")
    if marks:
        assert "".join(row[0] for row in rows) == marks
    else:
        assert "+dry = heat" in rows
