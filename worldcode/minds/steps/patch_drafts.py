"""A mind drafts a patch, hears the gate, and mends it."""

from typing import Any

from ..agent import Agent
from ..prompt_builder import Part, template
from ..questions import Question, ask
from ..replies import schemas
from ..replies.forms import Draft, Unusable
from ..replies.repair import Verdict, repair
from . import recall
from .plans import view_part


def propose(agent: Agent, grounds: Part) -> list[Any]:
    """The memories in `grounds` go with the proposal as its evidence. Gives what the agent was told, as inputs."""
    allowed = agent.settings.may_change
    limits = "" if allowed is None else f"\nYou may change only: {', '.join(allowed)}."
    source = Part("source", "The world is this Python program:", text=agent.surroundings.source())
    parts = [*recall.retrieve(agent, agent.capsule.objective), grounds, view_part(agent), source]
    question = Question("patch", template("patch", limits=limits), parts, Draft, schemas.PATCH)
    agent.feedback = []

    def write(*more: Part) -> Draft | None:
        try:
            draft = ask(agent, "patch", question.with_parts(*more))[0]
        except Unusable as unusable:
            agent.record_invalid(str(unusable))
            return None
        return draft if draft.patch.strip() else None

    def judge(draft: Draft) -> Verdict:
        evidence = [f"tick {memory.tick}: {memory.text}" for memory in grounds.memories]
        verdict, proposal = agent.surroundings.submit(agent.name, draft.patch, draft.why, evidence)
        told = {"kind": "feedback", "agent": agent.name, "status": "pending" if verdict.ok else "refused"}
        agent.feedback.append(told | {"text": verdict.text, **draft.model_dump()})
        agent.feedback[-1] |= {"proposal": proposal} if verdict.ok else {}
        agent.note_in_trace("proposals", {"id": proposal, "status": told["status"]})
        return verdict

    def mend(draft: Draft, refusal: str) -> Draft | None:
        tried = {"draft": len(agent.feedback), "patch": draft.patch, "the gate said": refusal}
        return write(Part("refusal", template("mend"), tried))

    first = write()
    if first is not None:
        draft, verdict = repair(first, judge, mend, agent.resources.patch_tries)[-1]
        if not verdict.ok:  # of one that passed, the world itself tells
            agent.remember("observation", f"I proposed a patch: {draft.why} {verdict.text}", 5)
    return agent.feedback
