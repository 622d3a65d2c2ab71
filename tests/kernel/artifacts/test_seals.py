"""World code cannot forge a status or a measurement, nor show an agent what it may not see."""

import json

import pytest

from support.garden import GOOD, IDLE, WORLD, Garden, changed
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Stopped
from worldcode_library.errors import Damaged
from worldcode_library.skills import Skills

# `swap` is lazy: it erases the skill with the rights of whichever module reads it.
FORGERIES = {
    "skill.status = 'verified'": "only worldcode.parts.workshop itself",
    "skill.measurements.clear()": "only worldcode.parts.workshop itself",
    "list(swap)": "only worldcode.parts.workshop itself",
    "Skill(status='verified')": "can only be made empty",
    "world.workshop = Workshop()": "only during setup",
    "shop._recheck(ctx, 'pump')": "is private",
    "getattr(shop, '_knock_out')(ctx, [])": "is private",
    "machining.measure(ctx, 'pump', skill.source, True)": "only the Workshop may",
    "Workshop().write(ctx, 'pump', skill.source)": "only on the Workshop in World",
    "Workshop.test(Alike(), ctx, skill.id)": "only on a Workshop",
    "Workshop.forget(Alike(), 'ada')": "only on a Workshop",
    "shop.publish(Alike(), skill.id, [skill.id])": "must be the ctx",
    "shop.inherit('ben', swap)": "as a list",
    "shop.publish(ctx, skill.id, swap)": "as a list",
    "shop.publish(ctx, skill.id, [Alike()])": "as str",
    "Skill.visible_to(Alike(), world, 'ben', 'source')": "only on a Skill",
    "Workshop.known(Alike(), 'ben')": "only on a Workshop",
}
_BRANCHES = "".join(f"    if number == {at}:\n        {line}\n" for at, line in enumerate(FORGERIES))
SOURCE = (
    changed(WORLD, ('"skills": world.workshop.known(ctx.actor)', '"all": world.workshop, "more": pry(world, ctx)'))
    + f"""
from worldcode.lang import machining
from worldcode.parts.workshop import Skill

def pry(world, ctx):
    skill = list(world.workshop.skills.values())[0]
    if world.wood[ctx.actor] == 0:
        return world.workshop.describe(skill.id) if ctx.actor == "cy" else skill.measurements[0].score

@action
def shout(world, ctx, skill: str):
    ctx.emit("look", skill=world.workshop.skills[skill])

@action
def forge(world, ctx, number: int, name: str):
    shop, skill = world.workshop, world.workshop.skills[name]
    swap = map(shop.skills.pop, [name])
{_BRANCHES}
class Alike(Record):
    actor: str | None = None
    tick: int = 0
"""
)


@pytest.fixture(scope="module")
def program(skills_worker):
    return Loaded(skills_worker, assemble(SOURCE))


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forgery_is_a_fault(program, forgery):
    garden = Garden(program)
    skill = garden.tested("ada", IDLE)
    before = garden.state["workshop"]
    garden.attempt("ada", "forge", number=list(FORGERIES).index(forgery), name=skill)
    assert [FORGERIES[forgery] in fault.message for fault in garden.last.faults] == [True], garden.last.faults
    assert garden.state["workshop"] == before


def test_a_careless_view_or_event_shows_no_unknown_code_and_no_held_out_score(program):
    garden = Garden(program)
    parent = garden.tested("ada", GOOD)
    child = garden.do("ada", "fork", skill=parent, source=IDLE)["skill"]
    garden.do("ada", "teach", pupil="ben", skill=child)
    shown = {agent: json.dumps(garden.engine.view(agent)) for agent in ("ada", "ben", "cy")}
    shown["all"] = json.dumps(garden.do("ada", "shout", skill=parent))
    assert [who for who, text in shown.items() if "0.65 - moisture" in text] == ["ada"]
    assert [who for who, text in shown.items() if IDLE in text] == ["ada", "ben"]
    assert not any(str(garden.skill(parent)["held_out_score"]) in text for text in shown.values())
    garden.step({"kind": "intervention", "source": "world.wood['ada'] = world.wood['cy'] = 0"})
    for agent, field in (("ada", "measurements"), ("cy", "source")):
        with pytest.raises(Stopped, match=f"reads the secret .*{field}"):
            garden.engine.view(agent)


def test_a_look_alike_in_the_state_is_not_read_as_the_library(garden):
    skill, state = garden.write("ada", IDLE), garden.state
    assert list(Skills({"notes": dict.fromkeys(state["workshop"], "x"), **state}).by_id) == [skill]
    with pytest.raises(Damaged, match="decoy, workshop"):
        Skills({"decoy": state["workshop"], **state})
