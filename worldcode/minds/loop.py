"""The agent loop: the steps that an agent played by a model or a person takes in each tick."""

from ..protocol.observations import Observation
from .agent import Agent, Resources
from .mind import Surroundings, Turn
from .steps import learned_belief, observation, plans, recall, reflection, simulation, verification
from .steps.execution import execute


class AgentMind:
    """Plays agents with a model, a pair of them, or a person."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.is_concurrent = not resources.asks_a_person

    def turn(self, seen: Observation, surroundings: Surroundings) -> Turn:
        agent = Agent(self.resources, seen, surroundings)
        observation.observe(agent, seen)
        if reason := plans.reason_to_plan(agent):
            recalled = recall.retrieve(agent, plans.topic(agent), agent.state.known)
            plans.plan(agent, reason, recalled)
            simulation.simulate(agent, recalled)
            plans.adopt(agent)
        agent.state.offered = tuple(seen["actions"])
        after = yield execute(agent)  # the world takes its tick here
        divergences = verification.verify(agent, after)
        learned_belief.learn(agent, seen, after)
        reflection.reflect(agent, divergences)
        return agent.store()
