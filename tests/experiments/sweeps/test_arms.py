"""An arm runs what its file says or is refused, and its runs all have the same minds."""

from pathlib import Path

import pytest

import worldcode
from experiments.sweeps.dice import WORLD, design, row
from worldcode import HistoryError, Paused, UsageError, WorldError

pytestmark = pytest.mark.usefixtures("in_threads")

MIND = """
from worldcode.lang import act
import habits
class Mind:
    def choose(self, seen, memory):
        return act("work") if habits.WORKS else None
    def retrieve(self, memories, query):
        return memories
"""


def with_arm(text, arm=None, **more):
    Path("dice.toml").write_text('world = "dice.py"\nparams.bonus = 1\npatches.effort = 0.01')
    Path("arm.toml").write_text(text)
    Path("fast.py").write_text(WORLD.replace("STEP = 1", "STEP = 9"))
    return design(
        {"b": {"scenario": "arm.toml"} | (arm or {})}, **{"source": "dice.toml", "seeds": 1, "ticks": 2} | more
    )


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ('world = "fast.py"', None),
        ('world = "dice.py"\nparams.people = 3', None),
        ("params.bonus = 7", 'world = "dice.py"\nparams.bonus = 7'),
        ("limits.events = 5", 'world = "dice.py"\nparams.bonus = 1\nlimits.events = 5'),
        ('data.prices = "p.json"', 'world = "dice.py"\nparams.bonus = 1\ndata.prices = "p.json"'),
        ("concurrency = 2", 'world = "dice.py"\nparams.bonus = 1'),
    ],
)
def test_an_arms_scenario_gives_the_history_that_init_would(text, same_as):
    Path("p.json").write_text("[1]")
    (run,) = worldcode.sweep(with_arm(text), workers=1)["runs"]
    Path("alone.toml").write_text(same_as or text)
    with worldcode.init("alone.toml", "alone.db") as alone:
        assert alone.branch().run(2).commit == run["commit"]


@pytest.mark.parametrize(
    ("text", "arm", "more", "words"),
    [
        ("seed = 5", {}, {}, "its own seed"),
        ("budget.calls = 5", {}, {}, "its own budget"),
        ("calls_per_minute = 5", {}, {}, "its own calls_per_minute"),
        ("params.bonus = 7", {}, {"params": {"bonus": 2}}, "both set params.bonus"),
        ('models.m.name = "x"', {}, {"models": {"m": {"name": "y"}}}, "both set models.m"),
        ('world = "missing.py"', {}, {}, "missing.py"),
        ('[[minds]]\npolicy = "nobody"', {}, {}, "no policy nobody"),
        ('[[minds]]\nclass = "nowhere:Mind"', {}, {}, "no module for the class"),
        ("", {"remember": {"p0": "a secret"}}, {}, "no model plays p0"),
        ("", {"amend": True}, {}, "the arm has none"),
    ],
)
def test_what_an_arm_cannot_honour_is_refused(text, arm, more, words):
    with pytest.raises(UsageError, match=words):
        worldcode.sweep(with_arm(text, arm, **more))


def test_a_patch_whose_change_to_setup_would_be_lost_is_refused():
    patch = WORLD.replace("STEP = 1", "STEP = 2").replace("randint(1, 1000)", "randint(1, 9)")
    with pytest.raises(WorldError, match="lands after setup"):
        worldcode.sweep(with_arm("patches.effort = 0.01", {"patch": patch, "whole": True, "amend": True}))


def test_from_a_commit_an_arm_takes_limits_and_refuses_parameters():
    made = with_arm("params.bonus = 7", source=None)
    worldcode.init("dice.toml").close()
    with pytest.raises(UsageError, match=r"in the arm b, .*params\.bonus"):
        worldcode.sweep(made)
    Path("arm.toml").write_text("limits.events = 5")
    assert worldcode.sweep(made, workers=1)["ok"]
    with worldcode.open() as repo:
        assert "limits" in [entry["kind"] for entry in repo.log("s/b/0")] and repo.replay("s/b/0").ok


def played_by_a_class(works, table='class = "mine:Mind"'):
    Path("mine.py").write_text(MIND)
    Path("habits.py").write_text(f"WORKS = {works}")
    return with_arm(f"[[minds]]\n{table}")


@pytest.mark.parametrize("table", ['class = "mine:Mind"', 'memory.retriever = "mine:Mind"'])
def test_an_arm_is_refused_after_an_edit_to_a_module_that_its_class_imports(table):
    worldcode.sweep(played_by_a_class(1, table), workers=1)
    with pytest.raises(HistoryError, match="change to its classes"):
        worldcode.sweep(played_by_a_class(0, table) | {"seeds": 2})


def test_a_class_that_failed_at_once_may_be_mended_and_one_process_then_runs_the_new_code():
    with pytest.raises(Paused, match="failed for p0"):
        worldcode.sweep(played_by_a_class("type('Odd', (), {'__bool__': None})()"), workers=1)
    assert row(worldcode.sweep(played_by_a_class(1), workers=1), "coins.p0", "b")["mean"] == 2
    assert row(worldcode.sweep(played_by_a_class(0) | {"name": "t"}, workers=1), "coins.p0", "b")["mean"] == 0


def test_an_edit_during_a_sweep_pauses_it_and_no_other_mind_may_play_a_run_by_hand():
    made = played_by_a_class(1) | {"seeds": 2}

    def edit(progress):
        if progress.runs:
            Path("habits.py").write_text("WORKS = 0")

    with pytest.raises(Paused, match="copy of habits is not the one"):
        worldcode.sweep(made, workers=1, progress=edit)
    with worldcode.open() as repo:
        run = repo.branch("s/b/0")
        for options in ({}, {"others": "idle"}, {"model": "m", "base_url": "http://127.0.0.1:1"}):
            with pytest.raises(UsageError, match="is a run of a sweep"):
                run.run(1, **options)
        assert run.fork("mine").run(1).tick == 3


@pytest.mark.slow
def test_a_dask_worker_runs_the_new_code_after_an_edit(cluster):
    for name, works in (("s", 1), ("t", 0)):
        result = worldcode.sweep(played_by_a_class(works) | {"name": name, "seeds": 4}, scheduler=cluster.address)
        assert [run["metrics"]["coins"]["p0"] for run in result["runs"]] == [2 * works] * 4
