"""What a trainer needs of a world: each agent's view and reward, and a second session just like the first."""

import json
from typing import Any

from ..failures import Stopped
from ..learning.predictions import as_reward
from ..policies import offered
from ..session import Session


def reward(session: Session, agent: str) -> float:
    for found in session.program.roles["reward"]:
        return float(session.look(found, found.function, agent, session.tick, as_reward))
    return 0.0


def sense(session: Session, agent: str) -> dict[str, Any]:
    """An agent that has just left has no view. It has a reward if @reward can still give one."""
    told = {"outcomes": session.news.outcomes_for(agent), "events": session.news.events_for(agent)}
    if agent in session.roster:
        actions = [action.name for action in offered(session, agent)]
        return told | {"view": session.view(agent), "reward": reward(session, agent), "actions": actions}
    try:
        return told | {"reward": reward(session, agent)}
    except Stopped as stopped:
        return told | {"reward": 0.0, "no_reward": f"@reward fails at line {stopped.problems[0].line}"}


def clone(session: Session) -> Session:
    other = Session(session.program, session.printed)
    other.plant(json.loads(session.dump()))
    other.tick, other.size, other.standing, other.news = session.tick, session.size, session.standing, session.news
    other.roster, other.memory = dict(session.roster), dict(session.memory)
    return other
