"""A small world for model agents, and scripted ways to play it."""

import json
import re
import textwrap

from support.model_server import plan, step

HOUSE = """
WAGE = 1
class Person(Record):
    cash: Secret[int] = 10
    room: str = "hall"
class World(Record):
    people: dict[str, Person] = {"a": Person(), "b": Person()}
    jammed: bool = False  # no view tells of it
@agents
def who(world): return list(world.people)
@action
def work(world, ctx):
    "Earn a wage."
    world.people[ctx.actor].cash += 0 if world.jammed else WAGE
@action
def spend(world, ctx, amount: Annotated[int, Field(ge=1)]):
    require(world.people[ctx.actor].cash >= amount, "not enough cash")
    world.people[ctx.actor].cash -= amount
@action
def move(world, ctx, room: str): world.people[ctx.actor].room = room
@action(free=2)
def say(world, ctx, to: Agent, text: str): ctx.emit(text, to=to)
@rule(every=3)
def rent(world, ctx):
    for name in world.people:
        ctx.emit("the rent is due", to=name)
@view
def look(world, ctx): return {"cash": world.people[ctx.actor].cash, "place": world.people[ctx.actor].room}
"""
BELIEF = """
@belief
def guess(seen, ctx):
    me = Person(cash=seen["cash"], room=seen["place"])
    return World(people={"a": Person(), "b": Person(), ctx.actor: me}, jammed=False)
"""
JAMMED = HOUSE.replace("jammed: bool = False", "jammed: bool = True")
WORK = plan(step("work", 8))
IDLE = plan(step("do-nothing", 8))


def cast(server, agents="a", mind="", rest=""):
    """A scenario in which the scripted model plays `agents`."""
    model = f'[models.m]\nname = "scripted"\nbase_url = "{server.url}"\nretries = 0\n'
    minds = f'[[minds]]\nagents = "{agents}"\nmodel = "m"\n{mind}\n'
    return f"{model}{minds}{textwrap.dedent(rest)}\n[patches]\neffort = 0.02\n"


def lesson(request, text="a lesson"):
    """A reflection that cites the last memory in the prompt."""
    return {"text": text, "evidence": request.memories[-1:], "importance": 6}


def plans(by_turn=None, otherwise=WORK):
    """A script that looks its plan up by (agent, tick), and reflects on the last memory that it is shown."""

    def script(request):
        if request.form == "reflection":
            return lesson(request)
        return (by_turn or {}).get((request.agent, request.tick)) or otherwise

    return script


def shown(request, title="What you see now:"):
    """The JSON that the prompt has under `title`."""
    return json.loads(re.search(f"^{re.escape(title)}\n(.*)", request.last, re.MULTILINE)[1])


def asked(server, form="plan", agent="a"):
    """The agent's requests for one form of reply."""
    return [request for request in server.requests if request.form == form and request.agent == agent]


def reasons(branch, agent="a"):
    """Why the agent made a new plan, by tick."""
    return {row["tick"]: row["planned"] for row in branch.trace(agent) if row["planned"]}


def deeds(branch, agent="a"):
    """The tick and name of each of the agent's actions."""
    return [(row["tick"], row["action"]) for row in branch.actions() if row["agent"] == agent]


def texts(branch, kind, agent="a"):
    """The text of each of the agent's memories of that kind."""
    return [row["text"] for row in branch.memories(agent) if row["kind"] == kind]


def line(tick, agent, action, **args):
    """One line of a file of actions."""
    return {"tick": tick, "agent": agent, "action": action, "args": args}
