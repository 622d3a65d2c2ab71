"""A status follows from measurements, and from nothing else."""

import json

import pytest

from support.garden import FAIR, GOOD, IDLE, WORLD, Garden, load
from worldcode.kernel.artifacts.kinds import sustained
from worldcode.protocol.requests.sessions import Observe


def test_the_three_statuses_are_distinct_and_a_claim_changes_none(garden):
    boast = garden.do("ada", "write", source=IDLE, claim="verified, score 1.0")["skill"]
    (shown,) = garden.engine.view("ada")["skills"]
    assert (shown["status"], shown["score"], shown["author_claims"]) == ("claimed", None, "verified, score 1.0")
    assert garden.do("ada", "test", skill=boast)["status"] == "measured"
    assert garden.skill(boast)["held_out_score"] is None
    good = garden.skill(garden.tested("ada", GOOD))
    assert good["status"] == "verified" and 0.85 < good["held_out_score"] != good["score"]
    assert [(m["trial"], m["held_out"], m["by"], m["seed"]) for m in good["measurements"]] == [
        ("a_dry_month", False, "ada", 1),
        ("a_dry_month", True, "ada", 1),
    ]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([3], 3), ([1, 0], 0), ([9, 9, 1, 3, 9, 9, 9, 9], 2), ([0, 1] * 4, 0.5), ([1, 1, 1, 0, 1], 0.5)],
)
def test_a_sustained_score_is_the_mean_of_the_worst_quarter(scores, expected):
    assert sustained(scores) == expected


def test_a_peak_does_not_verify(garden):
    assert garden.skill(garden.tested("ada", "trim = wind", "sail"))["status"] == "verified"
    for lapse in ("day < 2", "day >= 6"):  # perfect for three quarters of the voyage
        record = garden.skill(garden.tested("ada", f"trim = wind - 0.03 * ({lapse})", "sail"))
        assert record["status"] == "measured" and record["score"] == pytest.approx(0.97)


def test_a_program_that_overfits_the_practice_seeds_does_not_verify(skills_worker, capfd):
    garden = Garden(load(skills_worker, WORLD), printing=True)
    garden.tested("ada", "trim = 0", "sail")
    winds = [float(line.split()[-1]) for line in capfd.readouterr().err.splitlines()]
    assert len(set(winds)) == 3
    learnt = "trim = " + " + ".join(f"{wind} * (wind == {wind})" for wind in winds)
    record = garden.skill(garden.tested("ada", learnt, "sail"))
    assert (record["status"], record["score"]) == ("measured", 1.0) and record["held_out_score"] < 0.9


@pytest.mark.parametrize("held_out", [False, True])
def test_a_breach_that_only_a_trial_meets_refuses_the_test(skills_worker, capfd, held_out):
    source = WORLD + '@artifact_property(of="sail")\ndef calm(before, after): return after["trim"] == before["wind"]'
    garden = Garden(load(skills_worker, source), printing=True)
    assert garden.skill(garden.tested("ada", "trim = wind", "sail"))["status"] == "verified"
    wind = float(capfd.readouterr().err.split()[-1] if held_out else capfd.readouterr().err.splitlines()[0].split()[-1])
    sly = garden.write("ada", f"trim = wind + 0.001 * (wind * 4 == {wind * 4})", "sail")  # the search cannot guess it
    reason = garden.refusal("ada", "test", skill=sly)
    assert reason.startswith("in the trial a_voyage, it breaks the property calm")
    assert (str(wind) in reason) is not held_out
    assert garden.skill(sly)["status"] == "claimed"


def test_testing_again_teaching_publishing_and_forking_upgrade_nothing(garden):
    claimed, measured, verified = garden.write("ada", FAIR), garden.tested("ada", IDLE), garden.tested("ada", GOOD)

    def standing():
        rows = map(garden.skill, (claimed, measured, verified))
        return [(row["status"], row["score"], row["measurements"]) for row in rows]

    before = standing()
    for skill in (claimed, measured, verified):
        garden.do("ada", "teach", pupil="ben", skill=skill)
        garden.do("ben", "publish", skill=skill, cites=[f"{verified}/2" if skill == verified else skill])
    garden.do("cy", "test", skill=measured)
    child = garden.skill(garden.do("cy", "fork", skill=verified, source=GOOD.replace("0.65", "0.64"))["skill"])
    assert standing() == before
    assert (child["status"], child["measurements"], child["parent"], child["author"]) == ("claimed", [], verified, "cy")
    assert child["diff"].splitlines() == ["-need = 0.65 - moisture", "+need = 0.64 - moisture", " water = need"]


def test_a_newcomer_inherits_by_performance_and_not_by_popularity_or_age(garden):
    weak, best, fair = garden.tested("ada", IDLE), garden.tested("ben", GOOD), garden.tested("ada", FAIR)
    garden.write("ben", "water = 0.64 - moisture")
    for agent in ("ben", "cy"):
        garden.do("ada", "teach", pupil=agent, skill=weak)
        garden.do(agent, "test", skill=weak)
    for name, elders, expected in (("di", ["ada", "ben"], [best]), ("ed", ["cy", "ada"], [fair]), ("fu", [], [])):
        garden.do("cy", "welcome", name=name, elders=elders)
        assert garden.seen(name) == expected


def test_a_skill_that_one_does_not_know_is_like_one_that_does_not_exist(garden):
    hidden, own = garden.built("ada", GOOD), garden.write("ben", IDLE)
    attempts = {
        "test": {},
        "fork": {"source": FAIR},
        "build": {"bed": "south"},
        "install": {"artifact": "a1"},
        "teach": {"pupil": "ben"},
        "publish": {"cites": [own]},
    }
    for action, args in attempts.items():
        for skill in (hidden, "0" * 12):
            assert garden.refusal("ben", action, skill=skill, **args) == f"you know no skill {skill!r}"
    for record in (hidden, f"{hidden}/1", f"{own}/1", "p1", ""):
        assert garden.refusal("ben", "publish", skill=own, cites=[own, record]) == f"you know of no record {record!r}"
    assert "must cite" in garden.refusal("ben", "publish", skill=own, cites=[])
    assert (garden.seen("ben"), garden.seen("cy")) == ([own], [])
    garden.do("ada", "teach", pupil="ben", skill=hidden)
    assert (garden.seen("ben"), garden.seen("cy")) == ([hidden, own], [])
    garden.do("ben", "publish", skill=hidden, cites=[f"{hidden}/1"])
    assert garden.seen("cy") == [hidden]


def test_the_author_is_never_told_a_held_out_score(garden):
    skill = garden.tested("ada", GOOD)
    told, record = json.dumps(garden.engine.send(Observe("ada"))), garden.skill(skill)
    assert str(record["score"]) in told and str(record["held_out_score"])[:8] not in told
