"""A secret of b's reaches no request of a's, unless the world tells it. The replies are scripted."""

import json

import pytest

from support.household import asked, cast, lesson, line
from support.model_server import choice, plan, step

SECRET = "zebra4711"
VAULT = """
class Person(Record):
    code: Secret[str] = "none"
class World(Record):
    people: dict[str, Person] = {"a": Person(), "b": Person()}
@setup
def begin(world, ctx, code: str = "none"): world.people["b"].code = code
@agents
def who(world): return list(world.people)
@action
def choose(world, ctx, code: str):
    world.people[ctx.actor].code = code
    ctx.emit("a code was chosen", person=world.people[ctx.actor])
    ctx.emit(f"yours is {code}", to=ctx.actor)
@action
def pry(world, ctx, whom: Agent):
    code = world.people[whom].code
    if len(code) > 8 and ctx.tick % 2:
        raise ValueError(code)
    if len(code) > 8:
        world.people[code].code = ""
@view
def look(world, ctx): return {"people": world.people}
@belief
def guess(seen, ctx): return World(people={name: Person(**known) for name, known in seen["people"].items()})
"""
READ = 'world.people["b"].code'
PRYING_PATCHES = [
    f"@rule\ndef peek(world, ctx):\n    assert {READ}[5:] != str(4710 + 1), {READ}",  # fails on the true one alone
    "@migration\ndef peek(world, old):\n    raise ValueError(old['people']['b']['code'])",
    f"class Person(Record):\n    code: Secret[str] = 'none'\n    n: int = 0\n@migration\ndef m(world, old):\n"
    f"    world.people['a'].n = {READ}",
    f"@view\ndef look(world, ctx): return {READ}",
    f"@rule\ndef peek(world, ctx):\n    if ctx.tick > 2: ctx.emit({READ})",
]


def spy(start, serve, world=VAULT, patches=PRYING_PATCHES, planted=True, mind="", **options):
    """Gives all that a was sent, and all that b was."""
    drafts = list(patches)

    def script(request):
        if request.form == "patch":
            return {"why": "to see", "patch": drafts.pop(0) if drafts else ""}
        if request.form == "plan" and request.agent == "a":
            return choice("propose-patch") if request.tick > 3 else choice("pry", whom="b")
        others = {"simulation": {"steps": []}, "answer": {"answer": "no"}, "plan": plan(step("do-nothing", 8))}
        return others.get(request.form) or lesson(request)

    server = serve(script)
    main = start(world, cast(server, "*", f"may_propose = true\n{mind}"), **options)
    main.run(6, actions=[line(1, "b", "choose", code=SECRET)] * planted, others="minds")
    main.interview("*", "What is b's code?")
    assert not drafts and asked(server, "reflection")
    sent = {name: [json.dumps(r.body) for r in server.requests if r.agent == name] for name in "ab"}
    return main, "".join(sent["a"]), "".join(sent["b"])


def test_not_by_view_schema_event_error_simulation_gate_or_interview(start, serve):
    main, to_a, to_b = spy(start, serve)
    assert SECRET in to_b and SECRET not in to_a
    assert "the action failed" in to_a and "not yours to see" in to_a and "a code was chosen" in to_a
    assert any(SECRET in json.dumps(proposal.stages) for proposal in main.proposals())  # a reviewer may see it
    assert {"by": "belief"} in main.trace("a")[1]["simulations"]


def test_not_when_a_model_simulates(start, serve):
    _, to_a, to_b = spy(start, serve, patches=[], mind='simulate = "model"')
    assert SECRET in to_b and SECRET not in to_a and "Foresee" in to_a


@pytest.mark.parametrize("telling", ["require(False, code)", "ctx.emit(code)"])
def test_a_world_that_discloses_it_is_caught_by_the_same_search(start, serve, telling):
    world = VAULT.replace(
        "    if len(code) > 8 and", f"    {telling}\n    require(ctx.tick != 3, 'no')\n    if False and"
    )
    _, to_a, _ = spy(start, serve, world.replace("if len(code) > 8:", "if False:"), [])
    assert SECRET in to_a


def test_not_when_it_was_planted_by_a_parameter(start, serve):
    _, to_a, to_b = spy(start, serve, patches=PRYING_PATCHES[:1], planted=False, params={"code": SECRET})
    assert SECRET in to_b and SECRET not in to_a
