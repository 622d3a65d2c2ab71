"""Execute: take the next step off the queue. A step may be to propose a patch."""

from functools import partial

from ...protocol import inputs
from ..agent import Agent
from ..mind import Choice
from ..replies import schemas
from .patch_drafts import propose
from .verification import recurring


def execute(agent: Agent) -> Choice:
    """Give the inputs of the plan's next step. With no plan, or no action on offer, the agent idles."""
    queue = agent.capsule.plan
    if not (queue and agent.seen["actions"]):
        return Choice([*agent.feedback])
    agent.step = queue[0]
    agent.capsule.plan = queue[1:]
    agent.trace["step"] = str(agent.step)[:1_000]
    calls = agent.step.calls
    acts = [inputs.act(agent.name, call.action, call.args) for call in calls if call.action not in schemas.BUILT_IN]
    then = partial(propose, agent, recurring(agent)) if calls[-1].action == schemas.PROPOSE else None
    return Choice([*acts, *agent.feedback], then)
