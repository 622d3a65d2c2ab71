"""Applies agents' actions, each as a transaction."""

from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import blake2s
from itertools import chain
from typing import Any, cast

from worldcode_vm import key_order, meter
from worldcode_vm.characters import literal
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.series import Series
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import Shape

from ..protocol.errors import Problem
from ..protocol.inputs import Act, Input
from ..protocol.steps import Outcome
from .definitions import Definition
from .failures import Stopped, problem_in_call
from .features import ActionHandler, features_of
from .roster.watch import Change, RosterWatch
from .session import Session
from .writing_context import WritingContext

_ONLY_ONE = "only one main action is allowed a tick"


def shuffled_order(session: Session, acts: list[Act], tick: int) -> list[int]:
    """The indexes of `acts` in the order in which they are taken.

    Each agent's place is drawn on its own, so adding or removing one leaves the others' order alone.
    """
    if len(acts) < 2:
        return list(range(len(acts)))
    prefix = f"{session.standing['seed']}/{tick}/"
    agents = [act["agent"] for act in acts]
    if stand_ins := session.standing.get("stand_ins"):
        agents = [stand_ins.get(agent, agent) for agent in agents]
    copy_prefix = blake2s(prefix.encode("utf-8", "surrogatepass")).copy  # quicker than making each hash anew
    places = []
    for agent in agents:
        place = copy_prefix()
        place.update(agent.encode() if agent.isascii() else agent.encode("utf-8", "surrogatepass"))
        places.append(place.digest())
    return sorted(range(len(acts)), key=places.__getitem__)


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
        self._acted: set[str] = set()  # the agents that have taken their main action
        self._silenced = session.silenced
        self._stopped: Stopped | None = None  # by a fault in @agents, met while an action's arguments were checked
        self._before_failure = 0, 0, session.standing  # in a series: the act's index, the count of events, the standing
        self._cleared_roster: dict[str, None] | None = None  # while this is the roster, no act of a series needs checks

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
        if agent in self._silenced:
            return ["refused", f"{agent} is silenced"]
        free = action.options.get("free")
        calls = 0
        if free or not rationed:
            calls = self._calls.get((agent, name), 0)
            self._calls[agent, name] = calls + 1
            if free and rationed and calls >= free:
                return ["refused", f"{name} is allowed {free} {'times' if free > 1 else 'time'} a tick"]
        elif agent in self._acted:
            return ["refused", _ONLY_ONE]
        else:
            self._acted.add(agent)
        if action.options and not session.offers(action, agent, self.tick):
            return ["refused", f"{name} is not available now"]

        ctx = WritingContext(session, action, self.tick, agent, calls)
        mark = len(journal.entries)
        try:
            if action.parameters or "args" in act:
                session.write(action, self._call, ctx, action, ctx, act)
            else:
                session.write(action, action.function, ctx, session.world, ctx)
        except Failed as failure:
            return self._outcome_of(failure, action, agent)
        session.update_roster(mark)
        return "ok"

    def take_all(self, acts: list[Act], order: list[int]) -> list[Outcome]:
        """Apply the acts at these indexes, in this order, and give the outcome of each of `acts`.

        It does what `take` would for each, but runs of simple acts are made as one series of calls.
        """
        session = self.session
        outcomes: list[Outcome] = ["ok"] * len(acts)
        simple: dict[str, Definition] = {}  # main actions that are always on offer
        if len(order) > 1 and session.allows_series and session.observer is None:
            simple = {name: action for name, action in session.program.actions.items() if not action.options}
        if simple and not self._silenced:
            agents = [act["agent"] for act in acts]
            # Usually each agent exists and acts once. To see that for all at once spares three random lookups an act.
            if agents == list(session.roster) or len(session.roster.keys() & agents) == len(agents):
                self._cleared_roster = session.roster
        waiting = iter(order)
        index = next(waiting, None)
        while index is not None:
            act = acts[index]
            if act["action"] in simple and session.doubt is None and self._may_act(act["agent"]):
                index = self._take_series(simple, acts, chain((index,), waiting), outcomes)
            else:
                outcomes[index] = self.take(act)
                index = next(waiting, None)
        return outcomes

    def _may_act(self, agent: str) -> bool:
        return agent in self.session.roster and agent not in self._acted and agent not in self._silenced

    def _take_series(
        self, simple: dict[str, Definition], acts: list[Act], waiting: Iterator[int], outcomes: list[Outcome]
    ) -> int | None:
        """Apply acts until one is not simple, fails or may have changed the roster. Gives the next index to take."""
        session = self.session
        call_each = partial(self._call_each, simple, acts, waiting)
        try:
            index, change = session.program.machine.call_series(call_each, "action_fuel", True)
        except Failed as failure:
            failed, event_count, session.standing = self._before_failure
            del session.events[event_count:]
            outcomes[failed] = self._outcome_of(failure, simple[acts[failed]["action"]], acts[failed]["agent"])
            return next(waiting, None)
        session.heed(change)
        return cast(int | None, index)

    def _call_each(
        self, simple: dict[str, Definition], acts: list[Act], waiting: Iterator[int], series: Series
    ) -> tuple[int | None, Change | None]:
        """The series itself. Gives the next index, and what the last call may have done to the roster."""
        session = self.session
        world, roster, events, entries = session.world, session.roster, session.events, journal.entries
        acted, silenced, is_cleared = self._acted, self._silenced, roster is self._cleared_roster
        watch = session.program.attached(RosterWatch)
        watched = watch._slots
        ctx = WritingContext(session, next(iter(simple.values())), self.tick)  # no call can keep it, so all share it
        name = None
        for index in waiting:
            act = acts[index]
            if act["action"] != name:
                name = act["action"]
                if name not in simple:
                    return index, None
                ctx._definition = action = simple[name]
                function, parameters, running = action.function, action.parameters, (action, ctx)
            ctx.actor = agent = act["agent"]
            if not is_cleared:
                if agent not in roster or agent in acted or agent in silenced:  # `_may_act`, written out
                    return index, None
                acted.add(agent)
            ctx._random = None
            session.calls += 1
            session.running = running
            mark, event_count, standing = series.mark, len(events), session.standing
            try:
                if parameters or "args" in act:
                    self._call(action, ctx, act)
                else:
                    function(world, ctx)
                series.next_call()
            except BaseException:
                self._before_failure = index, event_count, standing
                raise
            for node, key, _ in entries[mark:]:
                if key in watched or key not in node._vm_scalars:  # most acts only set fields that @agents never reads
                    if (change := watch.change_since(mark)) is not None:
                        return next(waiting, None), change
                    break
        return None, None

    def _outcome_of(self, failure: Failed, action: Definition, agent: str) -> Outcome:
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
        if agent in self._silenced:
            return ["refused", f"{agent} is silenced"]
        if agent in self._acted and rationed:
            return ["refused", _ONLY_ONE]
        self._acted.discard(agent)  # the feature may take a main action for the agent
        with key_order.postponing(False):  # a feature may read the state directly
            outcome, uses_turn = self._feature_actions[name](self, act)
        if uses_turn:
            self._acted.add(agent)
        return outcome

    def _call(self, action: Definition, ctx: WritingContext, act: Act) -> None:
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
