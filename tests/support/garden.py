"""The garden world with more kinds of artifact and more actions, and a fixture that plays it in a real worker."""

import json
from functools import cache
from pathlib import Path

import pytest

from worldcode.engine.engine import Engine
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Worker
from worldcode.protocol.inputs import act
from worldcode_library.skills import Skills

GOOD = "need = 0.65 - moisture\nwater = need"
FAIR = "water = 0.55 - moisture"
IDLE = "water = 0"

WORLD = (
    (Path(__file__).parent / "worlds" / "garden.py").read_text(encoding="utf-8")
    + '''
DRAG = 0.0

class Hull(Record):
    drag: float = DRAG

class Plot(Record):
    leak: float = 0.0
    hull: Hull = Hull()

@artifact(sensors={"count": (0, 1_000_000)}, actuators={"lift": (0, 1)})
def gate(world, ctx, machine):
    ctx.emit("lifted", by=machine.id, lift=machine.run(count=ctx.tick)["lift"])

@artifact_property(of="gate")
def stays_shut_on_odd_counts(before, after):
    """The kernel's search draws no odd number unless the program names one."""
    return abs(before["count"] % 2 - 1) > 1e-6 or after["lift"] == 0

@artifact(sensors={"day": (0, 100), "wind": (0, 1)}, actuators={"trim": (0, 1)}, threshold=0.99)
def sail(world, ctx, machine):
    machine.run(day=0, wind=0)
    if machine.site == "twice":
        machine.run(day=0, wind=0)

@trial(of="sail")
def a_voyage(machine, random):
    wind = random.random()
    print(wind)
    loss = Plot().leak + Plot().hull.drag
    return [1 - abs(machine.run(day=day, wind=wind)["trim"] - wind) - loss for day in range(8)]

@action
def design(world, ctx, kind: str, source: str):
    ctx.emit("written", to=ctx.actor, skill=world.workshop.write(ctx, kind, source))

@action
def place(world, ctx, skill: str, site: str):
    world.workshop.build(ctx, skill, site)

@action
def install(world, ctx, artifact: str, skill: str):
    world.workshop.install(ctx, artifact, skill)

@action
def inspect(world, ctx, artifact: str):
    world.workshop.inspect(ctx, artifact)

@action
def dismantle(world, ctx, artifact: str):
    world.workshop.dismantle(ctx, artifact)

@action
def leave(world, ctx):
    world.workshop.forget(ctx.actor)
    del world.wood[ctx.actor]

@action
def welcome(world, ctx, name: str, elders: list[str]):
    world.wood[name] = 3
    world.workshop.inherit(name, elders)
'''
)


def changed(source, *pairs):
    """`source` with each (old, new) pair replaced. Each old text must be there exactly once."""
    for old, new in pairs:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


@cache
def load(worker, source):
    return Loaded(worker, assemble(source))


class Garden:
    """Plays a loaded garden, with no store. Each act is a tick of its own, and `last` is the last tick's result."""

    def __init__(self, loaded, seed=1, **options):
        self.engine = Engine(loaded, **options)
        self.engine.step([{"kind": "setup", "seed": seed, "params": {}}])

    def step(self, *inputs):
        self.last = self.engine.step(list(inputs))
        return self.last

    def attempt(self, agent, action, **args):
        """Gives the action's outcome, whatever it is."""
        return self.step(act(agent, action, args)).read("outcomes", [])[0]

    def do(self, agent, action, **args):
        """Gives the data of what the action told its actor."""
        assert self.attempt(agent, action, **args) == "ok", (self.last.read("outcomes", []), self.last.faults)
        return next((event["data"] for event in self.events if event.get("actor") == agent), None)

    def refusal(self, agent, action, **args):
        """Gives the reason for which the action is refused."""
        outcome = self.attempt(agent, action, **args)
        assert outcome[0] == "refused", outcome
        return outcome[1]

    def write(self, agent, source, kind="pump"):
        return self.do(agent, "design", kind=kind, source=source)["skill"]

    def tested(self, agent, source, kind="pump"):
        """Writes a program and tests it, and gives its id."""
        return self.do(agent, "test", skill=self.write(agent, source, kind))["skill"]

    def built(self, agent, source, bed="north"):
        """Writes, tests and builds a pump, and gives the id of its program."""
        self.do(agent, "build", skill=(skill := self.tested(agent, source)), bed=bed)
        return skill

    def patch(self, source, **fields):
        patch = {"kind": "patch", "proposal": "p", "author": "ada", "why": "", "text": "", **fields}
        self.engine, self.last = self.engine.patched(load(self.engine.worker, source), [patch])

    def skill(self, name):
        return Skills(self.state).find(name)

    def seen(self, agent):
        """The ids of the skills in the agent's view."""
        return [skill["id"] for skill in self.engine.view(agent)["skills"]]

    @property
    def events(self):
        return self.last.read("events", [])

    @property
    def state(self):
        return json.loads(self.engine.dump())

    @property
    def artifacts(self):
        return self.state["workshop"]["artifacts"]


@pytest.fixture(scope="session")
def skills_worker():
    with Worker() as worker:
        yield worker


@pytest.fixture
def garden(skills_worker):
    """A new garden at tick 0."""
    return Garden(load(skills_worker, WORLD))
