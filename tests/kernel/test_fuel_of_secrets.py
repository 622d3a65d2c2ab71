"""The fuel of events with secrets, of patterns and of searches. A history may depend on it, so these are pinned."""

from contextlib import closing

import pytest

from support.harness import PRELUDE
from worldcode.engine.programs import assemble
from worldcode.kernel import transition
from worldcode.kernel.features import load_program
from worldcode.kernel.session import Session
from worldcode.kernel.worker import FEATURES
from worldcode.protocol.inputs import act
from worldcode_vm import meter

WORLD = """
import re
class Person(Record):
    name: str = ""
    cash: Secret[int] = 5
class Note(Record):
    text: Secret[str] = ""
    def visible_to(self, world, agent, field): return re.match("p", agent) is not None
class World(Record):
    people: dict[Agent, Person] = {f"p{n}": Person() for n in range(50)}
    queue: list[Person] = [Person("n" * 100 * n) for n in range(20)]
    note: Note = Note()
@agents
def who(world): return [name for name in world.people]
@action
def do(world, ctx):
    me = world.people[ctx.actor]
    DEED
"""


@pytest.mark.parametrize(
    ("deed", "fuel"),
    [
        ("ctx.emit('', to=list(world.people), me=me)", 155),
        ("ctx.emit('', to=['gone', *world.people], me=me)", 236),
        ("world.people['new'] = Person(); ctx.emit('', to='new', you=world.people['new'])", 135),
        ("re.match('a+', ''); ctx.emit('', to='p1', note=world.note); re.match('a+', '')", 9309),
        ("assert Person('x') not in world.queue", 106),
    ],
)
def test_an_act_has_its_pinned_fuel(deed, fuel):
    spec = assemble(PRELUDE + WORLD.replace("DEED", deed))
    with closing(load_program(spec, FEATURES, print)) as program, closing(Session(program)) as session:
        session.load_state({})
        transition.step(session, [{"kind": "setup", "seed": 0, "params": {}}])
        session.update_roster = lambda mark: None  # that is no part of the act
        before = meter.spent
        assert transition.play_tick(session, [act("p0", "do")])[0] == ["ok"]
        assert meter.spent - before == fuel
