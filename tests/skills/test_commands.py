"""`worldcode skills`, and skills in a history."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import worldcode
from support.garden import GOOD, IDLE, WORLD, changed
from support.harness import InProcess
from support.household import cast, lesson
from support.model_server import ModelServer, choice
from worldcode_library.skills import Skills

OTHERS = [python for python in os.environ.get("WORLDCODE_TEST_PYTHONS", "").split(os.pathsep) if python]
CLAIM = "[red]best[/] \x1b[2J\nverified \u202e"
FAMILY = f"""
shop = world.workshop
root = shop.write(ctx, "pump", {GOOD + "  # [bold]x " + chr(27)!r}, {CLAIM!r})
shop.test(ctx, root)
shop.build(ctx, root, "north")
shop.test(ctx, shop.fork(ctx, root, {IDLE!r}))
for step in range(40):
    root = shop.fork(ctx, root, f"water = 0.{{step + 10}} - moisture")
"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A repository whose main has no skills, and whose branch `grown` has a family."""
    folder = tmp_path_factory.mktemp("skills")
    (folder / "world.py").write_text(WORLD, encoding="utf-8")
    (folder / "scenario.toml").write_text('[patches]\neffort = 0.01\napproval = "auto"', encoding="utf-8")
    with worldcode.init(folder / "scenario.toml", folder / "repo") as repo:
        repo.branch().fork("grown", intervene=FAMILY)
    return folder / "repo"


@pytest.fixture
def repo(place):
    with worldcode.open(place) as opened:
        yield opened


@pytest.fixture
def wc(capsys, monkeypatch, place):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("WORLDCODE_REPO", str(place))
    return InProcess(capsys, monkeypatch)


def test_list_and_search_rank_filter_and_keep_to_their_branch(wc, cli, place):
    rows = cli.json("--repo", place, "skills", "grown")
    assert [row["status"] for row in rows] == ["verified", "measured", *["claimed"] * 40]
    assert wc("skills") == "there are no such skills\n" and wc.json("skills", "list", "grown@0") == []
    assert wc("skills", "list", "grown", "-n", 2).splitlines()[3:] == ["and 40 more; raise --limit to see them"]
    assert wc.json("skills", "search", "BEST need", "grown") == rows[:1]
    assert wc.json("skills", "search", "water", "grown", "--status", "measured", "--kind", "pump") == rows[1:2]
    assert wc("skills", "list", "grown", "--kind", "pumps").endswith("the kinds that have skills are pump\n")
    wc("skills", "--status", "proven", code=2)
    assert "claimed, measured, verified" in wc.err
    wc("skills", "show", rows[0]["id"], code=2)
    assert "a fork has only its own past" in wc.err


def test_show_and_diff_keep_an_authors_text_as_text_and_call_it_a_claim(wc):
    root, idle = wc.json("skills", "grown")[:2]
    assert wc.json("skills", "show", root["id"][:8], "grown") == root and root["author_claims"] == CLAIM
    shown = wc("skills", "show", root["id"], "grown")
    difference = wc("skills", "diff", root["id"], idle["id"], "grown")
    assert 'the author claims: "[red]best[/] \\u001b[2J\\nverified' in shown and "# [bold]x" in shown
    assert f"held out  {root['held_out_score']:.3f}" in shown and "running in: a1" in shown
    assert not {"\x1b", "\u202e"}.intersection(shown + difference + wc("skills", "search", "best", "grown"))
    assert difference.splitlines()[-1] == "  +water = 0"
    assert wc.json("skills", "diff", root["id"], idle["id"], "grown") == {"diff": idle["diff"]}


def test_a_halted_artifact_is_not_counted_as_running_and_a_publishers_words_are_a_claim(wc, repo):
    source = """
shut = world.workshop.write(ctx, "gate", "lift = count > 2.5")
world.workshop.build(ctx, shut, "east")
world.workshop.publish(ctx, shut, [shut], "[b]flawless")
"""
    branch = repo.branch().fork("halted", intervene=source)
    branch.run(3)
    (skill,) = wc.json("skills", "search", "flawless", "halted")
    assert (skill["installed_in"], skill["running_in"]) == (["a1"], [])
    shown = wc("skills", "show", skill["id"], "halted")
    assert "halted in: a1" in shown and 'the publisher claims: "[b]flawless"' in shown
    assert "running" not in shown + wc("skills", "lineage", "--at", "halted")
    assert wc("skills", "halted").split()[-3:] == ["all", "0", '""']


def test_a_long_lineage_stays_in_one_column(wc, repo):
    family = wc.json("skills", "lineage", "--at", "grown")
    lines = wc("skills", "lineage", "--at", "grown").splitlines()
    assert [line[: line.index(row["id"])] for line, row in zip(lines, family, strict=True)] == [
        "o ",
        "|-* ",
        *["* "] * 40,
    ]
    assert wc.json("skills", "lineage", family[1]["id"], "--at", "grown") == family[:2]
    state = repo.state("grown")
    skills, count = state["workshop"]["skills"], 2 * sys.getrecursionlimit()
    last = skills[family[-1]["id"]]
    skills |= {f"s{n}-": last | {"id": f"s{n}-", "parent": f"s{n - 1}-" if n else last["id"]} for n in range(count)}
    assert len(Skills(state).lineage("s99-")) == 41 + count


@pytest.mark.slow
def test_a_person_adds_a_file_as_it_was_saved_and_is_told_where_it_is_wrong(wc, repo):
    mine = repo.branch().fork("mine")
    Path("bad.txt").write_text("\nwater = moistrue\n")
    wc("skills", "add", "bad.txt", "--kind", "pump", "-b", "mine", code=1)
    assert "was not added\n  bad.txt:2: `moistrue` is not defined" in wc.err
    Path("odd.txt").write_text("lift = count > 7.5")
    (problem,) = wc.json("skills", "add", "odd.txt", "--kind", "gate", "-b", "mine", code=1)["problems"]
    assert problem["file"] == "odd.txt" and "stays_shut_on_odd_counts" in problem["message"]
    assert mine.commit == repo.resolve("main")
    Path("good.txt").write_bytes("```python\ntrim = wind\n```\n".replace("\n", "\r\n").encode("utf-16"))
    assert "is verified" in wc("skills", "add", "good.txt", "--kind", "sail", "-b", "mine", "--to", "ben")
    assert [(row["source"], row["known_by"], row["published"]) for row in mine.skills()] == [
        ("trim = wind", ["ben"], False)
    ]


@pytest.mark.slow
def test_a_skill_from_another_run_is_measured_afresh(wc, repo, place):
    root = repo.skills("grown")[0]
    Path("harsh.py").write_text(WORLD.replace("threshold=0.85", "threshold=0.999"), encoding="utf-8")
    wc("init", "harsh.py", "--seed", 5, "--repo", "harsh")
    taken = wc.json("skills", "take", root["id"], "--from", "grown", "--from-repo", place, "--repo", "harsh")
    assert (taken["program"], taken["status"], taken["published"]) == (root["program"], "measured", True)
    assert [m["seed"] for m in taken["measurements"]] == [5] and root["id"] in taken["origin"]
    Path("other.py").write_text(WORLD.replace("pump", "well"), encoding="utf-8")
    wc("init", "other.py", "--repo", "other")
    wc("skills", "take", root["id"], "--from", "grown", "--from-repo", place, "--repo", "other", code=2)
    assert "no kind of artifact pump" in wc.err and "add that with --kind" in wc.err


@pytest.mark.parametrize(
    ("name", "old", "new", "judge"),
    [
        ("threshold", "threshold=0.85", "threshold=0.1", "pump"),
        ("default-in-a-trials-record", "leak: float = 0.0", "leak: float = -1.0", "a_voyage"),
        ("constant-in-a-nested-default", "DRAG = 0.0", "DRAG = -1.0", "a_voyage"),
        ("unrelated", "Keep the beds moist.", "Water the beds.", None),
    ],
)
@pytest.mark.slow
def test_an_agents_patch_to_how_artifacts_are_judged_waits_for_a_person(repo, name, old, new, judge):
    proposal = repo.branch().fork(name).propose(changed(WORLD, (old, new)), whole=True, agent="ada")
    assert proposal.status == ("pending" if judge else "committed")
    assert proposal.waits.get("artifacts") == (judge and f"it changes how artifacts are judged, in {judge}")


def row(tick, action, **args):
    return {"tick": tick, "agent": "ada", "action": action, "args": args}


def test_hypothesis_searches_an_act_from_outside_and_replay_gives_the_same_history(repo):
    branch = repo.branch().fork("hunted")
    branch.run(
        2,
        actions=[
            row(1, "design", kind="gate", source="lift = count > 7.5"),
            row(2, "design", kind="sail", source="trim = 0"),
        ],
    )
    refused, accepted = branch.actions()
    assert "stays_shut_on_odd_counts" in refused["reason"] and accepted["status"] == "ok"
    replayed = branch.replay()
    assert replayed.ok and replayed.commit == branch.commit


def test_a_scripted_models_act_gets_the_counterexample_that_only_hypothesis_finds(start, garden):
    source = "lift = count > 7.5"
    assert garden.attempt("ada", "design", kind="gate", source=source) == "ok"  # by the worker's search alone

    def script(request):
        return lesson(request) if request.form == "reflection" else choice("design", kind="gate", source=source)

    server = ModelServer(script)
    try:
        main = start("\n" + WORLD, cast(server, "ada"))
        main.run(1)
    finally:
        server.stop()
    (first,) = main.actions()
    assert first["status"] == "refused" and "stays_shut_on_odd_counts: with count = " in first["reason"]
    assert main.skills() == [] and main.replay().ok


@pytest.mark.skipif(not OTHERS, reason="needs other Pythons with worldcode; list them in WORLDCODE_TEST_PYTHONS")
def test_every_python_replays_skills_to_the_same_commit(repo, place):
    branch = repo.branch("grown").fork("everywhere")
    branch.run(5, actions=[row(1, "design", kind="gate", source="lift = count > 7.5"), row(2, "write", source="1 +")])
    for python in OTHERS:
        replayed = subprocess.check_output(
            [python, "-m", "worldcode", "replay", branch.name, "--repo", place, "--json"]
        )
        assert json.loads(replayed)["commit"] == branch.commit
