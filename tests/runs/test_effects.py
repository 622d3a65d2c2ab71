"""A command that reports success has had its effect, and one that could not have it is refused."""

from pathlib import Path

import pytest

import worldcode
from support.harness import PRELUDE
from worldcode import UsageError, WorldError

WORLD = f'''{PRELUDE}
START = 10
WAGE = 1
STEPS = 0
class World(Record):
    coins: dict[str, int] = {{}}
    bank: int = 5
def purse(): return START
@setup
def begin(world: World, ctx: Context, people: int = 1) -> None:
    world.coins = {{f"p{{n}}": purse() + WAGE for n in range(people)}}
@agents
def everyone(world: World) -> list[str]: return list(world.coins)
@action
def work(world: World, ctx: Context) -> None:
    """Work."""
    world.coins[ctx.actor] += WAGE
@rule
def churn(world: World, ctx: Context) -> None:
    for _ in range(5000 if ctx.tick == 2 else STEPS):
        pass
'''
QUICK = "[patches]\neffort = 0.01\n"


@pytest.fixture
def begin():
    opened = []

    def begin(scenario="", **options):
        Path("world.py").write_text(WORLD)
        Path("scenario.toml").write_text(f"{scenario}\n{QUICK}")
        opened.append(worldcode.init("scenario.toml", **options))
        return opened[-1].branch()

    yield begin
    for repository in opened:
        repository.close()


def written(text, name="other.toml"):
    Path(name).write_text(f"{text}\n{QUICK}")
    return name


def test_a_fork_takes_new_limits_and_replays(begin):
    main = begin("limits.rule_fuel = 1000")
    with pytest.raises(WorldError, match="tick 2 failed") as stopped:
        main.run(2)
    assert "fork NAME --scenario" in stopped.value.hint
    assert main.fork("kept", scenario=written("")).commit == main.commit
    more = main.fork("more", scenario=written("limits.rule_fuel = 100_000"), patch="STEPS = 2000")
    assert more.run(2).tick == 3 and more.replay().ok and main.repository.verify().ok
    assert [row["kind"] for row in more.log()] == ["tick", "tick", "patch", "limits", "tick", "setup"]
    assert more.whatif("again", 0, intervene="world.bank = 1")["tick"] == 3
    less = more.fork("less", scenario=written("limits.rule_fuel = 1000"))
    with pytest.raises(WorldError, match="tick 4 failed"):
        less.run(1)
    assert less.revert("less").why.startswith("revert")  # its latest patch, which lies before the limits
    assert main.fork("usual", scenario=written("", "scenario.toml")).run(1).tick == 2


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("params.people = 3", "params.people"),
        ("seed = 9", "seed"),
        ('world = "rich.py"', "world"),
        ('world = "missing.py"', "world"),
        ('data.prices = "prices.json"', "data.prices"),
    ],
)
def test_a_fork_refuses_what_only_setup_reads(begin, text, key):
    main = begin()
    Path("rich.py").write_text(WORLD.replace("WAGE = 1", "WAGE = 2"))
    Path("prices.json").write_text("[1]")
    with pytest.raises(UsageError, match=f"changes {key}, which only setup reads") as refused:
        main.fork("other", scenario=written(text))
    assert "worldcode init" in refused.value.hint and len(main.repository.branches()) == 1


def test_a_fork_takes_a_file_that_repeats_the_setup_or_what_init_overrode(begin):
    main = begin("seed = 1\nparams.people = 2", seed=4, params={"people": 3})
    Path("copy.py").write_text(WORLD)
    for number, file in enumerate(["scenario.toml", written('world = "copy.py"\nseed = 4\nparams.people = 3')]):
        assert main.fork(f"same{number}", scenario=file).commit == main.commit


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("purse() + WAGE", "100"),
        ("START = 10", "START = 100"),
        ("return START", "return 2 * START"),
        ("bank: int = 5", "bank: int = 500"),
        ("people: int = 1", "people: int = 9"),
    ],
)
def test_a_patch_that_only_setup_would_use_is_refused(begin, old, new):
    stage = begin().propose(WORLD.replace(old, new), whole=True, amend=True).stages[1]
    assert stage["ok"] is False and "no effect" in stage["summary"] and "worldcode init" in stage["problems"][0]["hint"]


def test_a_patch_to_setup_passes_beside_something_that_has_an_effect(begin):
    main, richer = begin(), WORLD.replace("START = 10", "START = 100")
    assert "setup" not in main.propose("WAGE = 2").to_json()["waits"]
    mixed = main.propose(richer.replace("WAGE = 1", "WAGE = 2"), whole=True)
    assert mixed.status == "pending" and "START has no effect" in mixed.to_json()["waits"]["setup"]
    main.propose(f"{richer}@migration\ndef more(world, old):\n    world.coins['p0'] = START\n", whole=True).approve()
    assert main.state()["coins"] == {"p0": 100}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fork x --amend", "there is none"),
        ("fork x --whole", "there is none"),
        ("whatif x --at 0 --replicate", "--actions minds"),
        ("whatif x --at 0 --scenario other.toml", "changes minds"),
        ("run -n 1 --others idle --model m --base-url http://127.0.0.1:1", "no model plays"),
        ("run -n 1 --others idle --play p0", "--play"),
        ("run -n 1 --estimate --play p0", "--estimate"),
        ("review --save out", "add its ID"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(begin, wc, command, words):
    main = begin()
    main.run(1)
    written('[[minds]]\nclass = "mine:Mind"')
    wc(*command.split(), code=2)
    assert words in wc.err and main.tick == 1 and len(main.repository.branches()) == 1


def test_a_run_tells_of_actions_and_data_that_it_does_not_use(begin, wc, caplog):
    Path("prices.json").write_text("[1]")
    begin('data.prices = "prices.json"')
    Path("prices.json").write_text("[2]")
    Path("late.jsonl").write_text('{"tick": 7, "agent": "p0", "action": "work"}')
    wc("run", "-n", 1, "--actions", "late.jsonl")
    assert "(data); worldcode init" in wc.err and "none of the actions is played" in caplog.text


def test_an_intervention_that_sets_only_its_own_variable_or_compares_is_refused(begin):
    main = begin()
    for code in ("bank = 9", "WAGE = 2", "world.bank == 9", "world.bank = 9; WAGE = 2"):
        with pytest.raises(UsageError, match=r"variable of its own|only compares"):
            main.fork("idle", intervene=code)
    assert len(main.repository.branches()) == 1
    state = main.fork("real", intervene="n = 9; world.bank = n; gone = world.coins.pop('p0')").state()
    assert state == {"coins": {}, "bank": 9}
