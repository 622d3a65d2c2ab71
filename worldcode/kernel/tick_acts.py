"""Takes all the acts of a tick, in a seeded order. For speed, runs of simple acts are made as one series of calls."""

from collections.abc import Iterator
from functools import partial
from hashlib import blake2s
from itertools import chain
from typing import cast

from worldcode_vm.errors import Failed
from worldcode_vm.series import Series
from worldcode_vm.state import journal

from ..protocol.inputs import Act
from ..protocol.steps import Outcome
from .actions import Turns
from .definitions import Definition
from .roster.watch import RosterWatch
from .session import Session
from .writing_context import WritingContext


def take_all(turns: Turns, acts: list[Act], most: int | None = None) -> list[Outcome]:
    """Apply `acts`, or only the `most` that come first, as `Turns.take` would. Gives the outcome of each."""
    session = turns.session
    outcomes: list[Outcome] = ["ok"] * len(acts)
    agents = [act["agent"] for act in acts]
    order = _shuffled_order(session, agents, turns.tick)
    if most is not None:
        del order[most:]
    simple = None
    if len(order) > 1 and session.allows_series and session.observer is None:
        simple = _SimpleActs(turns, acts, agents, outcomes)
    waiting = iter(order)
    index = next(waiting, None)
    while index is not None:
        if simple and simple.includes(acts[index]):
            index = simple.take_series(chain((index,), waiting))
        else:
            outcomes[index] = turns.take(acts[index])
            index = next(waiting, None)
    return outcomes


def _shuffled_order(session: Session, agents: list[str], tick: int) -> list[int]:
    """The indexes of a tick's acts in the order in which they are taken, given the agent of each.

    Each agent's place is drawn on its own, so adding or removing one leaves the others' order alone.
    """
    if len(agents) < 2:
        return list(range(len(agents)))
    prefix = f"{session.standing['seed']}/{tick}/"
    if stand_ins := session.standing.get("stand_ins"):
        agents = [stand_ins.get(agent, agent) for agent in agents]
    copy_prefix = blake2s(prefix.encode("utf-8", "surrogatepass")).copy  # quicker than making each hash anew
    places = []
    for agent in agents:
        place = copy_prefix()
        place.update(agent.encode() if agent.isascii() else agent.encode("utf-8", "surrogatepass"))
        places.append(place.hexdigest())  # text sorts sooner than bytes
    return sorted(range(len(agents)), key=places.__getitem__)


class _SimpleActs:
    """Applies those of a tick's acts that are simple: a main action that is always on offer, by an agent who may act.

    In a shuffled order nearly every lookup misses the processor's cache, so what it can is done beforehand, in order.
    """

    def __init__(self, turns: Turns, acts: list[Act], agents: list[str], outcomes: list[Outcome]) -> None:
        session = turns.session
        self._turns = turns
        self._acts = acts
        self._agents = agents
        self._outcomes = outcomes
        self._names_without_args = [None if "args" in act else act["action"] for act in acts]
        self._actions = {name: action for name, action in session.program.actions.items() if not action.options}
        self._before_failure = 0, 0, session.standing  # the act's index, the count of events and the standing
        # Usually each agent exists and acts once. Then no act needs checking, for as long as this is the roster.
        is_one_each = agents == list(session.roster) or len(session.roster.keys() & agents) == len(agents)
        self._cleared_roster = session.roster if is_one_each and not turns.silenced else None

    def includes(self, act: Act) -> bool:
        """Whether this act is simple at present."""
        return act["action"] in self._actions and self._turns.session.doubt is None and self._may_act(act["agent"])

    def _may_act(self, agent: str) -> bool:
        turns = self._turns
        return agent in turns.session.roster and agent not in turns.acted and agent not in turns.silenced

    def take_series(self, waiting: Iterator[int]) -> int | None:
        """Apply acts until one is not simple, fails or may have changed the roster. Gives the next index to take."""
        session = self._turns.session
        call_each = partial(self._call_each, waiting)
        try:
            index, is_roster_touched = session.program.machine.call_series(call_each, "action_fuel", True)
        except Failed as failure:
            failed, event_count, session.standing = self._before_failure
            del session.events[event_count:]
            action = self._actions[self._acts[failed]["action"]]
            self._outcomes[failed] = self._turns.outcome_of(failure, action, self._agents[failed])
            return next(waiting, None)
        if is_roster_touched:
            session.doubt_roster()
        return cast(int | None, index)

    def _call_each(self, waiting: Iterator[int], series: Series) -> tuple[int | None, bool]:
        """The series itself. Gives the next index, and whether the last call may have changed the roster."""
        turns, session = self._turns, self._turns.session
        acts, agents, names_without_args = self._acts, self._agents, self._names_without_args
        world, events, entries = session.world, session.events, journal.entries
        is_cleared = session.roster is self._cleared_roster
        watch = session.program.attached(RosterWatch)
        watched = watch.slots
        action: Definition = next(iter(self._actions.values()))
        ctx = WritingContext(session, action, turns.tick)  # no call can keep it, so all share it
        last_name = None
        for index in waiting:
            name = names_without_args[index] or acts[index]["action"]
            if name != last_name:
                if name not in self._actions:
                    return index, False
                last_name = name
                ctx._definition = action = self._actions[name]
                function, running = action.function, (action, ctx)
            ctx.actor = agents[index]
            if not is_cleared:
                if not self._may_act(ctx.actor):
                    return index, False
                turns.acted.add(ctx.actor)
            ctx._random = None
            session.calls += 1
            session.running = running
            mark, event_count, standing = series.mark, len(events), session.standing
            try:
                if action.parameters or names_without_args[index] is None:
                    turns.call_with_arguments(action, ctx, acts[index])
                else:
                    function(world, ctx)
                series.next_call()
            except BaseException:
                self._before_failure = index, event_count, standing
                raise
            for node, key, _ in entries[mark:]:
                if key in watched or key not in node._vm_scalars:  # most acts only set fields that @agents never reads
                    if watch.is_touched_since(mark):
                        return next(waiting, None), True
                    break
        return None, False
