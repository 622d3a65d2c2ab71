"""Propose: a mind drafts a patch to the world, and mends it for as long as the gate refuses it."""

from ...protocol.inputs import Feedback
from ..agent import Agent
from ..prompt_builder import Part, template
from ..questions import Question, ask
from ..replies import schemas
from ..replies.forms import Draft, Unusable
from ..replies.repair import Verdict, repair
from . import recall
from .plans import view_part


def propose(agent: Agent, grounds: Part) -> list[Feedback]:
    """Ask for a patch and submit it. Gives what the agent was told, as inputs.

    The memories in `grounds` go with the proposal as its evidence.
    """
    allowed = agent.settings.may_change
    limits = "" if allowed is None else f"\nYou may change only: {', '.join(allowed)}."
    source = Part("source", "The world is this Python program:", text=agent.surroundings.source())
    parts = [*recall.retrieve(agent, agent.capsule.objective), grounds, view_part(agent), source]
    question = Question("patch", template("patch", limits=limits), parts, Draft, schemas.PATCH)
    agent.feedback = []

    def write(*extra_parts: Part) -> Draft | None:
        try:
            draft = ask(agent, "patch", question.with_parts(*extra_parts))[0]
        except Unusable as unusable:
            agent.record_invalid(str(unusable))
            return None
        return draft if draft.patch.strip() else None

    def judge(draft: Draft) -> Verdict:
        evidence = [f"tick {memory.tick}: {memory.text}" for memory in grounds.memories]
        verdict, proposal = agent.surroundings.submit(agent.name, draft.patch, draft.why, evidence)
        status = "pending" if verdict.ok else "refused"
        feedback = Feedback(
            kind="feedback", agent=agent.name, status=status, text=verdict.text, why=draft.why, patch=draft.patch
        )
        if verdict.ok:
            feedback["proposal"] = proposal
        agent.feedback.append(feedback)
        agent.trace.setdefault("proposals", []).append({"id": proposal, "status": status})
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
