"""What a patch does to artifacts and measurements."""

import pytest

from support.garden import FAIR, GOOD, WORLD, Garden, changed
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Stopped
from worldcode_library import programs

FIELD = "    workshop: Workshop = Workshop()\n"


def with_spare(group):
    """The world, with one more sensor, actuator or memory cell on its pump."""
    source = changed(WORLD, (f"    {group}={{", f'    {group}={{"spare": (0, 1), '))
    return source.replace("run(moisture=", "run(spare=0, moisture=") if group == "sensors" else source


def revision(source):
    return programs.name(assemble(source))[:12]


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("IDEAL = 0.6", "IDEAL = 0.61", "pump"),
        ("1 - abs(moisture - IDEAL)", "1 - abs(moisture - IDEAL) / 2", "pump"),
        ("leak: float = 0.0", "leak: float = 0.001", "sail"),
        ("DRAG = 0.0", "DRAG = 0.001", "sail"),
    ],
)
def test_a_change_to_what_a_kind_uses_makes_its_measurements_stale_and_no_others(garden, old, new, stale):
    skills = {"pump": garden.built("ada", GOOD), "sail": garden.tested("ada", "trim = wind", "sail")}
    garden.patch(source := changed(WORLD, (old, new)))
    for kind, skill in skills.items():
        record = garden.skill(skill)
        assert [taken["stale"] for taken in record["measurements"]] == [kind == stale] * 2
        assert (record["status"], record["score"] is None) == (
            ("claimed", True) if kind == stale else ("verified", False)
        )
    assert garden.artifacts["a1"]["halted"] is None
    if stale == "pump":
        assert "needs a test" in garden.refusal("ada", "build", skill=skills["pump"], bed="south")
    assert garden.do("ada", "test", skill=skills[stale])["status"] == "verified"
    worlds = [(taken["world"], taken["stale"]) for taken in garden.skill(skills[stale])["measurements"]]
    assert worlds == [(revision(WORLD), True)] * 2 + [(revision(source), False)] * 2


def test_an_unrelated_patch_changes_nothing_and_later_measurements_name_its_revision(garden):
    garden.built("ada", GOOD)
    before = garden.state["workshop"]
    edits = (FIELD, FIELD + "    rain: int = 0\n"), ("IDEAL = 0.6", "\n\nIDEAL = 0.6  # moist"), ("some wood", "a log")
    garden.patch(source := changed(WORLD, *edits))
    assert garden.state["workshop"] == before
    assert garden.skill(garden.tested("ada", FAIR))["measurements"][0]["world"] == revision(source)


def test_a_stricter_property_halts_only_what_breaks_it_and_undoing_it_revives_that(garden):
    wet, _ = garden.built("ada", GOOD + "\nruns += 1"), garden.built("ben", FAIR, "south")
    garden.patch(changed(WORLD, ('before["moisture"] < 0.9', 'before["moisture"] < 0.6')))
    assert [(event["to"], event["data"]) for event in garden.events] == [(["ada"], {"artifact": "a1"})]
    halted = garden.artifacts["a1"]
    assert "never_waters_flooded_soil" in garden.refusal("ada", "test", skill=wet)
    assert garden.artifacts["a1"] == halted and garden.artifacts["a2"]["halted"] is None
    garden.patch(WORLD)
    garden.step()
    assert garden.artifacts["a1"]["memory"]["runs"] == halted["memory"]["runs"] + 1


@pytest.mark.parametrize("group", ["sensors", "actuators", "memory"])
def test_a_local_name_that_joins_the_interface_makes_another_program_of_the_same_source(garden, group):
    old, twin = garden.write("ada", GOOD + "\nspare = 1"), garden.write("ben", GOOD)
    assert garden.skill(old)["program"] == garden.skill(twin)["program"]
    garden.patch(with_spare(group))
    garden.do("ben", "test", skill=twin)
    garden.do("ben", "teach", pupil="ada", skill=twin)
    assert ("cannot be used" if group == "sensors" else "needs a test") in garden.refusal(
        "ada", "build", skill=old, bed="north"
    )
    mended = garden.do("ada", "fork", skill=old, source=GOOD)["skill"]
    assert garden.skill(mended)["diff"].split("\n") == [" need = 0.65 - moisture", " water = need", "-spare = 1"]
    again = garden.write("ada", GOOD)
    assert again == garden.write("ada", GOOD) != old and garden.skill(again)["source"] == GOOD
    garden.do("ada", "build", skill=again, bed="north")


def test_a_breach_is_not_forgotten_when_its_kind_gains_an_input(garden):
    garden.do("ada", "place", skill=garden.write("ada", "lift = count > 2.5", "gate"), site="east")
    garden.step()
    assert "broke a property" in garden.artifacts["a1"]["halted"]
    garden.patch(changed(WORLD, ('{"lift": (0, 1)}', '{"lift": (0, 1)}, memory={"wear": (2, 3)}')))
    assert garden.artifacts["a1"]["halted"]


def test_removing_a_kind_halts_its_artifacts_and_a_broken_program_stays_halted(garden):
    skill = garden.built("ada", GOOD)
    garden.do("ada", "place", skill=garden.write("ada", "lift = count > 3.5", "gate"), site="east")
    assert "broke a property" in garden.artifacts["a2"]["halted"]
    start, end = WORLD.index("@artifact(\n"), WORLD.index("@disturbance")
    garden.patch(changed(WORLD[:start] + WORLD[end:], ('"lift": (0, 1)', '"lift": (0, 2)')))
    assert all(artifact["halted"] for artifact in garden.artifacts.values())
    assert "no such kind" in garden.refusal("ada", "build", skill=skill, bed="south")
    assert garden.skill(skill)["status"] == "claimed"
    garden.do("ada", "dismantle", artifact="a1")


def test_a_migration_can_neither_change_the_workshop_nor_move_it(garden):
    skill = garden.write("ada", GOOD)
    migration = "from worldcode.lang import migration\n@migration\ndef carry(world, old):\n    "
    with pytest.raises(Stopped, match="itself may change this"):
        garden.patch(WORLD, migration=migration + f"world.workshop.skills[{skill!r}].status = 'verified'")
    with pytest.raises(Stopped, match=r"World\.shop cannot become"):
        garden.patch(changed(WORLD, (FIELD, FIELD.replace("workshop", "shop"))), migration=migration + "pass")


def test_a_look_alike_cannot_be_retyped_as_a_workshop(skills_worker):
    head = "from worldcode.lang import Record\n"
    alike = "class Alike(Record):\n    built: int = 7\nclass World(Record):\n    shop: Alike = Alike()\n"
    real = "from worldcode.parts import Workshop\nclass World(Record):\n    shop: Workshop = Workshop()\n"
    garden = Garden(Loaded(skills_worker, assemble(head + alike)))
    with pytest.raises(Stopped, match=r"World\.shop cannot become"):
        garden.patch(head + real)
