"""Scripted policies, run in one batch, and the observations that other minds choose from."""

import json
from collections.abc import Collection, Iterable
from itertools import repeat
from typing import Any

from worldcode_vm import meter
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.plain_data import pack, unpack
from worldcode_vm.series import Series
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import kind_of

from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import Act as ActInput
from ..protocol.observations import Observation, ObservedEvent, PerceivedEvent
from ..protocol.requests.sessions import Minds
from ..protocol.selections import is_test
from .context import Context
from .definitions import Definition
from .failures import Stopped, problem_in_call
from .features import features_of
from .handles import Act, Outcome
from .member_arguments import arguments_for
from .selections import selects
from .session import Session


class PolicyContext(Context):
    """The `ctx` of a policy, which also has the agent's memory and what the last tick told it."""

    __slots__ = ()
    _session: Session

    @property
    def memory(self) -> Any:
        if self._memory is None:
            packed = self._session.memory.get(self.actor, "{}")
            meter.charge(len(packed) // 16)
            self._memory = unpack(json.loads(packed), self._session.program.classes)
        return self._memory

    @property
    def events(self) -> list[PerceivedEvent]:
        return self._session.news.events_for(self.actor, self._session.program.classes)

    @property
    def outcome(self) -> Outcome | None:
        """The outcome of the agent's main action in the last tick, or else of its last free one."""
        actions = self._session.program.actions
        results = self._session.news.results_for(self.actor)
        meter.charge(len(results))
        for act, outcome in results:
            name = act["action"]
            if name not in actions or not actions[name].options.get("free"):
                return Outcome(name, outcome)
        return Outcome(results[-1][0]["action"], results[-1][1]) if results else None

    @property
    def params(self) -> dict[str, Any]:
        setup = self._session.program.first("setup")
        params = self._session.standing["params"]
        return setup.bind({name: params[name] for name in setup.parameters if name in params}) if setup else {}


class MindAssignment:
    """Which mind plays which agent: the first of `minds` that matches."""

    def __init__(self, session: Session, minds: Minds) -> None:
        self.session = session
        self.minds = minds
        # Whether agents can act with no action of the world on offer. A feature's half on the host may turn it on.
        self.can_always_act = any(feature.offers_an_action() for feature in features_of(session.program))
        self._follows_the_state = any(is_test(selection) for selection, _ in minds)
        self._known: dict[str, int | None] = {}

    def is_fixed(self) -> bool:
        """Whether `policy_of` runs none of the world's code, and cannot fail."""
        policies = self.session.program.policies
        return not self._follows_the_state and all(not name or name in policies for _, name in self.minds)

    def mind_of(self, agent: str) -> int | None:
        """The index in `minds` of the agent's mind, or None if no entry selects it."""
        if self._follows_the_state or agent not in self._known:
            matches = (index for index, (agents, _) in enumerate(self.minds) if selects(self.session, agents, agent))
            self._known[agent] = next(matches, None)
        return self._known[agent]

    def policy_of(self, agent: str) -> Definition | None:
        """The policy that plays the agent. In runs that call no model, the default one stands in for a hosted mind."""
        mind = self.mind_of(agent)
        name = None if mind is None else self.minds[mind][1]
        if not name:
            return self.session.program.first("policy")
        if name not in self.session.program.policies:
            hint = f"its policies are: {', '.join(self.session.program.policies) or 'none'}"
            raise Stopped(
                Problem("parameter", f"the scenario names the policy {name}, which the world lacks", hint=hint)
            )
        return self.session.program.policies[name]


def offered_actions(session: Session, agent: str) -> list[Definition]:
    """The actions that `agent` may take in the next tick."""
    if agent in session.silenced:
        return []
    return [action for action in session.program.roles["action"] if session.offers(action, agent, session.tick + 1)]


def _run_policy(policy: Definition, seen: Any, ctx: PolicyContext, remembered: dict[str, str]) -> Collection[Act]:
    return _checked_acts(policy.function(seen, ctx), ctx, remembered)


def _checked_acts(chosen: Any, ctx: PolicyContext, remembered: dict[str, str]) -> Collection[Act]:
    """The acts in what a policy has returned. If its memory changed, that is put in `remembered`."""
    acts = (chosen,) if type(chosen) is Act else () if chosen is None else chosen
    if type(chosen) is not Act and (type(acts) not in (list, tuple) or any(type(act) is not Act for act in acts)):
        message = f"a policy must return act(...), a list of them, or None, not {kind_of(chosen)}"
        raise Misuse(message, 'write, for example, return act("work")')
    if len(acts) > 1:
        meter.charge(sum(100 + act._cost for act in acts))
    if ctx._memory is not None:
        packed = encode(pack(ctx._memory)).decode()
        if len(packed) > meter.limits.memory_bytes:
            meter.exceed("memory_bytes", "the size of ctx.memory")
        if packed != ctx._session.memory.get(ctx.actor, "{}"):
            remembered[ctx.actor] = packed
    return acts


def choose_acts(
    session: Session, assignment: MindAssignment, agents: Iterable[str], view_all: bool = False
) -> tuple[list[ActInput], dict[str, str]]:
    """The acts of these agents' policies for the next tick, and each memory that changed.

    With `view_all`, every agent's view and every `when` runs, even where no policy needs it.
    """
    inputs: list[ActInput] = []
    remembered: dict[str, str] = {}
    program = session.program
    tick = session.tick + 1
    always = assignment.can_always_act or any("when" not in action.options for action in program.roles["action"])
    silenced = session.silenced
    if not (program.policies or assignment.minds or view_all):
        return inputs, remembered
    default = program.first("policy")
    if session.allows_series and not view_all and assignment.is_fixed():
        if assignment.minds or silenced or default is None:
            cast = ((agent, assignment.policy_of(agent)) for agent in agents if agent not in silenced)
            players = [(agent, policy) for agent, policy in cast if policy is not None]
            return _choose_in_series(session, players, always)
        return _choose_in_series(session, zip(agents, repeat(default)), always)
    call = program.machine.call
    for agent in agents:
        policy = assignment.policy_of(agent) if assignment.minds else default
        can_act = (view_all or not always) and offered_actions(
            session, agent
        )  # the gate wants each `when` run regardless
        if not (can_act or always) or agent in silenced or policy is None:
            if view_all:
                session.view(agent)
            continue
        seen = session.view(agent, for_program=True)
        ctx = PolicyContext(session, policy, tick, agent)
        session.calls += 1
        session.running = policy, ctx
        try:
            acts = call(_run_policy, (policy, seen, ctx, remembered), "action_fuel")
        except Failed as failure:
            raise Stopped(problem_in_call(failure, policy, agent)) from None
        for act in acts:
            act_input: ActInput = {"kind": "act", "agent": agent, "action": act.name}
            if act._args:
                act_input["args"] = arguments_for(program, act) if act._members else act._args
            inputs.append(act_input)
    return inputs, remembered


def _choose_in_series(
    session: Session, players: Iterable[tuple[str, Definition]], always: bool
) -> tuple[list[ActInput], dict[str, str]]:
    """As `choose_acts`, with every `when`, view and policy in one series of calls, for speed.

    Unless agents can `always` act, each action has a `when`, and an agent to whom none is offered is passed over.
    """
    program, world, secrets, tick = session.program, session.world, session.secrets, session.tick
    inputs: list[ActInput] = []
    remembered: dict[str, str] = {}
    with_members: list[tuple[ActInput, Act]] = []
    watcher = mode.on_secret

    def call_each(series: Series) -> None:
        guard, export = secrets.guard, session.policy_exporter.copy
        view, actions = program.first("view"), program.roles["action"]
        # No call can keep its ctx, so all agents share these.
        whens = [] if always else [(action, Context(session, action, tick + 1)) for action in actions]
        view_ctx = Context(session, view, tick) if view else None
        viewing = view, view_ctx
        look: Any = view.function if view else None
        last_policy = None
        for agent, policy in players:
            secrets.viewer, mode.on_secret = agent, guard
            if not always and not _is_any_offered(session, series, whens, agent):
                continue
            if view_ctx is None:
                seen = {}
            else:
                view_ctx.actor, view_ctx._random = agent, None
                session.calls += 1
                session.running = viewing
                seen = export(look(world, view_ctx))
                series.next_call()
            mode.on_secret = watcher
            if policy is not last_policy:
                last_policy, choose, ctx = policy, policy.function, PolicyContext(session, policy, tick + 1)
                choosing = policy, ctx
            ctx.actor = agent
            ctx._random = ctx._memory = None
            session.calls += 1
            session.running = choosing
            chosen = choose(seen, ctx)
            acts = (chosen,) if type(chosen) is Act and ctx._memory is None else _checked_acts(chosen, ctx, remembered)
            series.next_call()
            for act in acts:
                if act._args:
                    inputs.append({"kind": "act", "agent": agent, "action": act.name, "args": act._args})
                    if act._members:
                        with_members.append((inputs[-1], act))
                else:
                    inputs.append({"kind": "act", "agent": agent, "action": act.name})

    try:
        program.machine.call_series(call_each, "action_fuel")
    except Failed as failure:
        definition, failed = session.running
        assert definition is not None and failed is not None
        raise Stopped(problem_in_call(failure, definition, failed.actor, refusable=False)) from None
    finally:
        mode.on_secret = watcher
    for act_input, act in with_members:
        act_input["args"] = arguments_for(program, act)
    return inputs, remembered


def _is_any_offered(session: Session, series: Series, whens: list[tuple[Definition, Context]], agent: str) -> bool:
    """Within a series, call the `when` of each of these actions, and say whether any holds for `agent`."""
    is_any = False
    for action, ctx in whens:
        when = action.options["when"]
        if when is None:
            is_any = True
            continue
        ctx.actor, ctx._random = agent, None
        session.calls += 1
        session.running = action, ctx
        is_any |= bool(when(session.world, ctx))
        series.next_call()
    return is_any


def observe(session: Session, agent: str) -> Observation:
    """All that `agent` may know before the next tick."""
    goal = session.brief(agent)
    events: list[ObservedEvent] = [
        {**perceived, "addressed": "to" in event and event.get("actor", agent) != agent}
        for perceived, event in zip(session.news.events_for(agent), session.news.heard_by(agent), strict=True)
    ]
    return {
        "agent": agent,
        "tick": session.tick + 1,
        "brief": goal["objective"],
        "goal": goal,
        "view": session.view(agent),
        "events": events,
        "outcomes": session.news.outcomes_for(agent),
        "actions": [action.name for action in offered_actions(session, agent)],
        "silenced": agent in session.silenced,
        "proposals": session.proposed_by(agent),
    }
