"""A feature that the kernel has never heard of takes part in loading and in steps through its hooks."""

from contextlib import closing

import pytest

from support.harness import PRELUDE
from worldcode.engine.programs import assemble
from worldcode.kernel.features import ActionResult, Feature, load_program
from worldcode.kernel.gate.examples import start_session
from worldcode.kernel.transition import step
from worldcode.protocol.inputs import act
from worldcode_vm import meter
from worldcode_vm.limits import Limits

WORLD = """
class World(Record):
    count: int = 0
@agents
def who(world): return ["a"]
@action
def work(world, ctx): world.count += 1
@rule
def grow(world, ctx): world.count += 10
"""


class Diary(Feature):
    """Notes each hook that runs, with the world's count at that moment."""

    def on_load(self):
        self.notes = []

    def note(self, hook, session):
        self.notes.append((hook, session.world.count))

    def actions(self, other_inputs):
        self.notes.append("asked for actions")
        return {"delegate": lambda turns, request: ActionResult(turns.take(act(request["agent"], "work")), True)}

    def before_rules(self):
        return [lambda session: self.note("before rules", session)]

    def after_rules(self):
        return [lambda session: self.note("after rules", session)]

    def after_intervention(self, session):
        self.note("after intervention", session)


@pytest.fixture
def session():
    program = load_program(assemble(PRELUDE + WORLD), [Diary], print)
    with closing(program), closing(start_session(program, 0, {})) as session:
        yield session
    meter.limits = Limits()


def test_hooks_run_around_the_rules_and_never_for_the_worlds_own_actions(session):
    step(session, [act("a", "work")])
    step(session, [{"kind": "intervention", "source": "world.count = 5"}])
    assert Diary.of(session.program).notes == [("before rules", 1), ("after rules", 11), ("after intervention", 5)]


def test_a_features_action_is_rationed_and_no_other_feature_is_present(session):
    outcomes = step(session, [act("a", "delegate"), act("a", "delegate"), act("a", "attempt", {"text": "x"})]).outcomes
    assert outcomes == [
        "ok",
        ["refused", "only one main action is allowed a tick"],
        ["refused", "there is no action 'attempt'"],
    ]
    assert Diary.of(session.program).notes == ["asked for actions", ("before rules", 1), ("after rules", 11)]
