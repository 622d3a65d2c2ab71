"""Reflect: after a divergence, or once enough has happened, draw a lesson that cites its evidence."""

from ..agent import Agent
from ..memory.memories import Memory
from ..prompt_builder import template
from ..questions import Question, ask
from ..replies import schemas
from ..replies.forms import Reflection, Unusable
from . import plans, recall


def _unpondered(agent: Agent, divergences: dict[str, Memory]) -> list[Memory]:
    """One kind of divergence prompts at most one reflection a macroturn, so that a stuck agent does not pay twice."""
    streaks, found = dict(agent.state.streaks), []
    for key, memory in divergences.items():
        last = streaks[key].reflected
        if last is None or agent.tick - last >= agent.settings.macroturn:
            streaks[key] = streaks[key].model_copy(update={"reflected": agent.tick})
            found.append(memory)
    agent.update(streaks=streaks)
    return found


def reflect(agent: Agent, divergences: dict[str, Memory]) -> None:
    surprises = _unpondered(agent, divergences)
    is_due = 0 < agent.settings.memory.reflect_after <= agent.state.weight
    if agent.settings.person or agent.step is None or not (surprises or is_due):
        return
    topic = "\n".join(memory.text for memory in surprises) or agent.capsule.objective
    parts = [*recall.retrieve(agent, topic, agent.state.pondered), plans.view_part(agent)]
    about = f"on why things went otherwise than you expected ({', '.join(memory.id for memory in surprises)})"
    task = template("reflect", about=about if surprises else "on what has happened lately")
    question = Question("reflect", task, parts, Reflection, schemas.REFLECTION, check=plans.check_evidence)
    try:
        reply = ask(agent, "reflect", question)[0]
        stored = agent.remember("reflection", reply.text, reply.importance, dict.fromkeys(reply.evidence))
        agent.trace["reflection"] = f"stored as {stored.id}"
    except Unusable as unusable:
        agent.trace["reflection"] = f"invalid: {unusable}"
        agent.note_in_trace("invalid", str(unusable))
    agent.update(pondered=len(agent.memories.ever), weight=0)
