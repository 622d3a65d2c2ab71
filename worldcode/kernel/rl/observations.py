"""What a trainer needs of a world: each agent's view and reward."""

from ...protocol.requests.rl import AgentResult
from ..failures import Stopped
from ..learning.predictions import as_reward
from ..policies import offered
from ..session import Session


def reward(session: Session, agent: str) -> float:
    for found in session.program.roles["reward"]:
        return float(session.look(found, found.function, agent, session.tick, as_reward))
    return 0.0


def sense(session: Session, agent: str) -> AgentResult:
    """An agent that has just left has no view. It has a reward if @reward can still give one."""
    outcomes, events = session.news.outcomes_for(agent), session.news.events_for(agent)
    if agent in session.roster:
        actions = [action.name for action in offered(session, agent)]
        view, earned = session.view(agent), reward(session, agent)
        return {"outcomes": outcomes, "events": events, "view": view, "reward": earned, "actions": actions}
    try:
        return {"outcomes": outcomes, "events": events, "reward": reward(session, agent)}
    except Stopped as stopped:
        why = f"@reward fails at line {stopped.problems[0].line}"
        return {"outcomes": outcomes, "events": events, "reward": 0.0, "no_reward": why}
