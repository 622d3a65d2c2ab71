"""The agent loop: the steps that an agent played by a model or a person takes in each tick.

A bare `yield` comes before each step that may wait for a model, so that the turn goes on in a thread of its own.
"""

from typing import Any

from ..protocol.observations import Observation
from .agent import Agent, Resources
from .concurrency import Job
from .mind import Surroundings, Turn
from .prompt_builder import Part
from .questions import Question, rendered_ahead
from .steps import (
    bills,
    direct,
    learned_belief,
    observation,
    plans,
    recall,
    reflection,
    simulation,
    verification,
    waking,
)
from .steps.execution import execute
from .tools import turn as tool_turn


def begin_turn(resources: Resources, seen: Observation, surroundings: Surroundings) -> Agent:
    """The agent, once it has taken in all that it will choose by."""
    agent = Agent(resources, seen, surroundings)
    observation.observe(agent, seen)
    bills.follow(agent)
    if agent.settings.loop == "plan":
        waking.check_alarms(agent)
    else:
        agent.drop_plan()  # a fork may have changed the loop
    return agent


def turn_question(agent: Agent, recalled: list[Part]) -> Question[Any]:
    """The first question of the agent's turn, in its loop."""
    if agent.settings.loop == "plan":
        return plans.question(agent, plans.reason_to_plan(agent) or "macroturn", recalled)
    return (direct.question if agent.settings.loop == "direct" else tool_turn.question)(agent, recalled)


def _recall(agent: Agent) -> Job[list[Part]]:
    if recall.may_wait(agent):
        yield
    return recall.retrieve(agent, plans.topic(agent), agent.state.known)


def _plan_if_due(agent: Agent) -> Job[None]:
    if reason := plans.reason_to_plan(agent):
        recalled = yield from _recall(agent)
        question = rendered_ahead(agent, plans.question(agent, reason, recalled))
        yield
        plans.plan(agent, reason, question)
        simulation.simulate(agent, recalled)
        plans.adopt(agent)


def _choose_for_this_tick(agent: Agent) -> Job[None]:
    if agent.seen["actions"]:
        recalled = yield from _recall(agent)
        if agent.settings.loop == "direct":
            question = rendered_ahead(agent, direct.question(agent, recalled))
            yield
            direct.decide(agent, question)
        else:
            yield
            tool_turn.decide(agent, recalled)
        plans.adopt(agent)


class AgentMind:
    """Plays agents with a model, a pair of them, or a person."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.is_concurrent = not resources.asks_a_person

    def turn(self, seen: Observation, surroundings: Surroundings) -> Turn:
        agent = begin_turn(self.resources, seen, surroundings)
        makes_plans = agent.settings.loop == "plan"
        if makes_plans:
            yield from _plan_if_due(agent)
        else:
            yield from _choose_for_this_tick(agent)
        agent.state.offered = tuple(seen["actions"])
        after = yield execute(agent)  # the world takes its tick here
        divergences = verification.verify(agent, after)
        if agent.settings.simulate == "learned" or (makes_plans and reflection.may_wait(agent, divergences)):
            yield None
        learned_belief.learn(agent, seen, after)
        if makes_plans:
            reflection.reflect(agent, divergences)
        return agent.store()
