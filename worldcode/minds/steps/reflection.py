"""Reflect: after a divergence, or once enough has happened, draw a lesson that cites its evidence."""

from ..agent import Agent
from ..memory.memories import Memory
from ..prompt_builder import template
from ..questions import Question, ask
from ..replies import schemas
from ..replies.forms import Reflection, Unusable
from . import plans, recall


def _due_for_reflection(agent: Agent, divergences: dict[str, Memory]) -> list[Memory]:
    """The divergences to reflect on now: each kind at most once a macroturn, or a stuck agent would pay every tick."""
    streaks = agent.state.streaks
    due = []
    for key, memory in divergences.items():
        last = streaks[key].reflected
        if last is None or agent.tick - last >= agent.settings.macroturn:
            streaks[key] = streaks[key].model_copy(update={"reflected": agent.tick})
            due.append(memory)
    return due


def _has_seen_enough(agent: Agent) -> bool:
    return 0 < agent.settings.memory.reflect_after <= agent.state.weight


def may_wait(agent: Agent, divergences: dict[str, Memory]) -> bool:
    """Whether `reflect` may ask a model."""
    return bool(divergences) or _has_seen_enough(agent)


def reflect(agent: Agent, divergences: dict[str, Memory]) -> None:
    """Ask the model for a lesson and remember it, if there is a reason to."""
    surprises = _due_for_reflection(agent, divergences)
    if agent.settings.person or agent.step is None or not (surprises or _has_seen_enough(agent)):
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
        agent.trace.setdefault("invalid", []).append(str(unusable))
    agent.state.pondered = len(agent.memories.ever)
    agent.state.weight = 0
