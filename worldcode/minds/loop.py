"""The agent loop."""

from . import believing, observing, planning, recalling, reflecting, simulating, verifying
from .agent import Agent, Faculties
from .executing import execute
from .mind import Observation, Surroundings, Turn


class AgentMind:
    """Plays agents with a model, a pair of them, or a person."""

    def __init__(self, faculties: Faculties) -> None:
        self.faculties = faculties
        self.is_concurrent = not faculties.asks_a_person

    def turn(self, seen: Observation, around: Surroundings) -> Turn:
        agent = Agent(self.faculties, seen, around)
        observing.observe(agent, seen)
        if reason := planning.reason_to_plan(agent):
            recalled = recalling.retrieve(agent, planning.topic(agent), agent.state.known)
            planning.plan(agent, reason, recalled)
            simulating.simulate(agent, recalled)
            planning.adopt(agent)
        agent.update(offered=tuple(seen["actions"]))
        after = yield execute(agent)  # the world takes its tick here
        divergences = verifying.verify(agent, after)
        believing.learn(agent, seen, after)
        reflecting.reflect(agent, divergences)
        return agent.store()
