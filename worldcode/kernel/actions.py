"""Applies agents' actions, each as a transaction."""

from collections.abc import Iterator, Sequence
from typing import Any

from worldcode_vm import key_order, meter
from worldcode_vm.characters import literal
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import Shape

from ..protocol.errors import Problem
from ..protocol.inputs import Act, Input
from ..protocol.steps import Outcome
from .definitions import Definition
from .failures import Stopped, problem_in_call
from .features import ActionHandler, features_of
from .session import Session
from .writing_context import WritingContext

_ONLY_ONE = "only one main action is allowed a tick"


def _accepts(shape: Shape, value: Any) -> bool:
    try:
        shape.check(value)
    except Misuse:
        return False
    return True


def _agents_named(shape: Shape, value: Any) -> Iterator[str]:
    """Each part of an argument that its type declares to be an agent's name."""
    if value is None:
        return
    if "agent" in shape.marks:
        yield value
    elif shape.kind == "record":
        for field in value._vm_fields.values():
            yield from _agents_named(field.shape, getattr(value, field.slot))
    elif shape.kind == "optional":
        yield from _agents_named(shape.required(), value)
    elif shape.kind == "union":  # such as Agent | Literal["all"]
        if not any("agent" not in option.marks and _accepts(option, value) for option in shape.inner()):
            yield value
    elif shape.kind in ("dict", "list", "set", "tuple"):
        inner = shape.inner()
        for index, member in enumerate(value):
            yield from _agents_named(inner[0 if shape.kind == "dict" else min(index, len(inner) - 1)], member)
            if shape.kind == "dict":
                yield from _agents_named(inner[1], value[member])


class Turns:
    """Applies the acts of one tick, and counts what each agent has done in it."""

    def __init__(self, session: Session, tick: int, other_inputs: Sequence[Input] = ()) -> None:
        self.session = session
        self.tick = tick
        session.program.now = tick
        session.program.machine.stacks_taken.clear()
        self.faults: list[Problem] = []
        self.refused_at = 0  # the line of the latest `require` that failed
        self._other_inputs = other_inputs
        self._feature_actions: dict[str, ActionHandler] | None = None
        self._calls: dict[tuple[str, str], int] = {}  # by agent and action, but for rationed main actions
        self.acted: set[str] = set()  # the agents that have taken their main action
        self.silenced = session.silenced
        self._stopped: Stopped | None = None  # by a fault in @agents, met while an action's arguments were checked

    def copy_for(self, agent: str) -> "Turns":
        """A copy on which one agent's acts can be tried, which leaves the real count of them alone."""
        copy = Turns(self.session, self.tick)
        copy._calls = {(agent, name): self._calls.get((agent, name), 0) for name in self.session.program.actions}
        return copy

    def take(self, act: Act, rationed: bool = True) -> Outcome:
        """Apply one act, and give its outcome. If it is not `rationed`, the limits on acts in a tick do not hold."""
        session = self.session
        agent, name = act["agent"], act["action"]
        action = session.program.actions.get(name)
        if not session.has_agent(agent):
            return ["refused", f"there is no agent {literal(agent[:80])}"]
        if action is None:
            return self._take_feature_action(act, rationed)
        if agent in self.silenced:
            return ["refused", f"{agent} is silenced"]
        free = action.options.get("free")
        calls = 0
        if free or not rationed:
            calls = self._calls.get((agent, name), 0)
            self._calls[agent, name] = calls + 1
            if free and rationed and calls >= free:
                return ["refused", f"{name} is allowed {free} {'times' if free > 1 else 'time'} a tick"]
        elif agent in self.acted:
            return ["refused", _ONLY_ONE]
        else:
            self.acted.add(agent)
        if action.options and not session.offers(action, agent, self.tick):
            return ["refused", f"{name} is not available now"]

        ctx = WritingContext(session, action, self.tick, agent, calls)
        mark = len(journal.entries)
        try:
            if action.parameters or "args" in act:
                session.write(action, self.call_with_arguments, ctx, action, ctx, act)
            else:
                session.write(action, action.function, ctx, session.world, ctx)
        except Failed as failure:
            return self.outcome_of(failure, action, agent)
        session.update_roster(mark)
        return "ok"

    def outcome_of(self, failure: Failed, action: Definition, agent: str) -> Outcome:
        """The outcome of an action whose call has failed."""
        if self._stopped:
            raise self._stopped from None
        problem = problem_in_call(failure, action, agent)
        if problem.kind == "refused":
            self.refused_at = problem.line
            return ["refused", problem.message]
        self.faults.append(problem)
        return ["fault", problem.kind, problem.line]

    def _take_feature_action(self, act: Act, rationed: bool) -> Outcome:
        """Apply an act whose action the world does not define. It is refused unless a feature provides it."""
        agent, name = act["agent"], act["action"]
        if self._feature_actions is None:
            self._feature_actions = {}
            for feature in features_of(self.session.program):
                self._feature_actions.update(feature.actions(self._other_inputs))
        if name not in self._feature_actions:
            return ["refused", f"there is no action {literal(name[:80])}"]
        if agent in self.silenced:
            return ["refused", f"{agent} is silenced"]
        if agent in self.acted and rationed:
            return ["refused", _ONLY_ONE]
        self.acted.discard(agent)  # the feature may take a main action for the agent
        with key_order.postponing(False):  # a feature may read the state directly
            outcome, uses_turn = self._feature_actions[name](self, act)
        if uses_turn:
            self.acted.add(agent)
        return outcome

    def call_with_arguments(self, action: Definition, ctx: WritingContext, act: Act) -> None:
        """Check an act's arguments, and call its action with them."""
        session = self.session
        session.current_input = act
        try:
            try:
                values = action.bind(act.get("args", {}))
            except Misuse as error:
                meter.halt("refused", str(error))
            for name, parameter in action.parameters.items():
                if parameter.names_agents:
                    for other in _agents_named(parameter.shape, values[name]):
                        if not session.has_agent(other):
                            meter.halt("refused", f"{name} must name an agent, and there is no {literal(other[:80])}")
            action.function(session.world, ctx, **values)
        except Stopped as stopped:
            self._stopped = stopped
            raise
        finally:
            session.current_input = None
