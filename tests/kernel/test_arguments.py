"""An argument that does not fit refuses the action. It is never a fault, and never harms the worker."""

import pytest

import worldcode

# A type, then values that fit, each with what the action gets, then values that do not.
TYPES = [
    ("int", {"3": 3, "-1": -1}, [3.0, "3", True, None, [3], 10**4000]),
    ("Annotated[int, Field(gt=0, le=10, multiple_of=5)]", {"10": 10}, [0, 15, 3]),
    ("Annotated[float, Field(ge=0, multiple_of=0.5)]", {"1.5": 1.5, "2": 2}, [-0.5, 0.2, "1", False, 10**400]),
    ("bool", {"True": True}, [1, "true"]),
    ("Annotated[str, Field(min_length=1, max_length=3)]", {"'é'": "é"}, ["", "four", 1, {}]),
    ("Literal['up', 1]", {"'up'": "up", "1": 1}, ["down", True, 1.0, ["up"]]),
    ("int | None", {"None": None, "2": 2}, ["2"]),
    ("int | str", {"'2'": "2", "2": 2}, [None, 2.5]),
    ("list[int]", {"[1, 2]": [1, 2]}, [[1, "2"], "12", {"0": 1}, [[1]]]),
    ("tuple[int, str]", {"(1, 'x')": [1, "x"]}, [[1], [1, "x", "y"], ["x", 1], []]),
    ("set[int]", {"{2, 1}": [2, 1, 2]}, [[[1]], [{}], 1]),
    ("dict[int, bool]", {"{-1: True}": {"-1": True}}, [{"x": True}, {"1": 1}, [], {"9" * 5000: True}]),
    ("Offer", {"Offer(to='b', n=1)": {"to": "b"}}, [{}, {"to": "z"}, {"to": "b", "m": 1}, {"to": "b", "n": 0}, 1]),
    ("Agent", {"'a'": "a"}, ["z", "", 0, None, "z" * 100_000]),
    ("Agent | None", {"None": None, "'b'": "b"}, ["z"]),
    ("Agent | int", {"7": 7, "'b'": "b"}, ["z"]),
    ("Agent | Literal['all']", {"'all'": "all"}, ["z"]),
    ("list[Agent]", {"['a', 'b']": ["a", "b"]}, [["a", "z"]]),
    ("dict[Agent, list[Offer]]", {"{'a': []}": {"a": []}}, [{"z": []}, {"a": [{"to": "z"}]}]),
    ("tuple[int, Agent]", {"(1, 'a')": [1, "a"]}, [[1, "z"]]),
]
WORLD = """
class Offer(Record):
    to: Agent
    n: Annotated[int, Field(ge=1)] = 1
class World(Record):
    got: list[str] = []
@agents
def who(world): return ["a", "b"]
@action(free=99)
def plain(world, ctx): pass
@action(free=99)
def defaults(world, ctx, need: int, items: list[int] = [1], *, named: str = "x"):
    items.append(need)
    world.got.append(f"{items}{named}")
""" + "".join(
    f"@action(free=99)\ndef take{number}(world, ctx, x: {hint}): world.got.append(repr(x))\n"
    for number, (hint, _, _) in enumerate(TYPES)
)


def play(main, calls):
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": name, "args": args} for name, args in calls])
    return main.actions()


def test_values_that_fit_arrive_as_their_declared_types(start):
    main = start(WORLD)
    play(main, [(f"take{at}", {"x": x}) for at, (_, fits, _) in enumerate(TYPES) for x in fits.values()])
    assert main.state()["got"] == [shown for _, fits, _ in TYPES for shown in fits]


def test_values_that_do_not_fit_are_refused_by_the_arguments_name(start):
    main = start(WORLD)
    rows = play(main, [(f"take{at}", {"x": x}) for at, (_, _, unfit) in enumerate(TYPES) for x in unfit])
    assert [row for row in rows if row["status"] != "refused" or row["reason"][0] != "x"] == []
    assert max(len(row["reason"]) for row in rows) < 200
    assert main.state()["got"] == [] and main.replay().ok


def test_missing_extra_and_default_arguments(start):
    main = start(WORLD)
    calls = [
        ("defaults", {}),
        ("plain", {"world": 1}),
        ("defaults", {"need": 2}),
        ("defaults", {"need": 3, "named": ""}),
    ]
    rows = play(main, calls)
    assert [row["reason"] for row in rows[:2]] == ["defaults needs the argument need", "plain has no argument 'world'"]
    assert main.state()["got"] == ["[1, 2]x", "[1, 3]"]


def test_arguments_too_deep_to_read_back_are_never_recorded(start):
    main, deep = start(WORLD), []
    for _ in range(400):
        deep = [deep]
    with pytest.raises(worldcode.UsageError, match="deep"):
        play(main, [("take0", {"x": deep})])
    assert main.tick == 0


@pytest.mark.parametrize("given", [{"x": {"9" * 5000: 1}}, {"x": 1}, {"y": 1}])
def test_parameters_that_do_not_fit_are_bad_usage(start, given):
    with pytest.raises(worldcode.UsageError, match=r"^x |no argument 'y'"):
        start(WORLD + "@setup\ndef begin(world, ctx, x: dict[int, int] = {}): pass\n", params=given)
