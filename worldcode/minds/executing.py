"""Execute: take the next step off the queue. A step may be to propose a patch."""

from functools import partial
from typing import Any

from ..wire import inputs
from . import recalling, schemas
from .agent import Agent
from .asking import Question, ask
from .mind import Choice
from .planning import sight
from .prompting import Part, words
from .repair import Verdict, repair
from .replies import Draft, Unusable
from .verifying import recurring


def execute(agent: Agent) -> Choice:
    queue = agent.capsule.plan
    if not (queue and agent.seen["actions"]):
        return Choice(agent.feedback[:])
    agent.step = queue[0]
    agent.revise(plan=queue[1:])
    agent.trace["step"] = str(agent.step)[:1_000]
    calls = agent.step.calls
    acts = [inputs.act(agent.name, call.action, call.args) for call in calls if call.action not in schemas.BUILT_IN]
    return Choice(acts + agent.feedback, partial(_propose, agent) if calls[-1].action == schemas.PROPOSE else None)


def _propose(agent: Agent) -> list[Any]:
    """Draft, hear the gate and mend. Gives what the agent was told, as inputs."""
    allowed, troubles = agent.casting.may_change, recurring(agent)
    limits = "" if allowed is None else f"\nYou may change only: {', '.join(allowed)}."
    source = Part("source", "The world is this Python program:", text=agent.around.source())
    parts = [*recalling.retrieve(agent, agent.capsule.objective), troubles, sight(agent), source]
    question = Question("patch", words("patch", limits=limits), parts, Draft, schemas.PATCH)
    agent.feedback = []

    def write(*more: Part) -> Draft | None:
        try:
            draft = ask(agent, "patch", question.with_parts(*more))[0]
        except Unusable as unusable:
            agent.record_invalid(str(unusable))
            return None
        return draft if draft.patch.strip() else None

    def judge(draft: Draft) -> Verdict:
        evidence = [f"tick {memory.tick}: {memory.text}" for memory in troubles.memories]
        verdict, proposal = agent.around.submit(agent.name, draft.patch, draft.why, evidence)
        told = {"kind": "feedback", "agent": agent.name, "status": "pending" if verdict.ok else "refused"}
        agent.feedback.append(told | {"text": verdict.text, **draft.model_dump()})
        agent.feedback[-1] |= {"proposal": proposal} if verdict.ok else {}
        agent.note_in_trace("proposals", {"id": proposal, "status": told["status"]})
        return verdict

    def mend(draft: Draft, refusal: str) -> Draft | None:
        tried = {"draft": len(agent.feedback), "patch": draft.patch, "the gate said": refusal}
        return write(Part("refusal", words("mend"), tried))

    first = write()
    if first is not None:
        draft, verdict = repair(first, judge, mend, agent.faculties.patch_tries)[-1]
        if not verdict.ok:  # of one that passed, the world itself tells
            agent.remember("observation", f"I proposed a patch: {draft.why} {verdict.text}", 5)
    return agent.feedback
