"""The direct loop's choice: one request, whose reply is the action of this tick."""

from ..agent import Agent
from ..memory.capsule import Call, Step
from ..prompt_builder import Part, language_reference, template
from ..questions import TURN, Question, ask_once
from ..replies.forms import Decision, Unusable
from . import plans
from .offers import offer_to


def question(agent: Agent, recalled: list[Part]) -> Question[Decision]:
    """The question that asks for one action. An agent that may write a patch has the program before it."""
    offered = plans.actions(agent)
    parts = plans.turn_parts(agent, recalled)
    may_write_a_patch = plans.may_write_a_patch(agent)
    if may_write_a_patch:
        parts.append(plans.source_part(agent))
    return Question(
        TURN,
        template("choose_now"),
        parts,
        Decision,
        offer_to(agent).decision_schema,
        plans.action_listing(agent),
        instructions=template("direct"),
        reference=f"{language_reference()}\n\n{template('patch_argument')}" if may_write_a_patch else "",
        offered=list(offered.values()),
    )


def decide(agent: Agent, asked: Question[Decision]) -> None:
    """Make the reply's action a plan of one tick. After a reply that is of no use, the agent idles."""
    try:
        decision = ask_once(agent, asked)
        agent.keep_reasoning(decision.reasoning)
        plans.check_call(decision.action, decision.args, plans.actions(agent))
    except Unusable as unusable:
        agent.record_invalid(str(unusable))
        return
    agent.capsule.plan = (Step(calls=(Call.of(decision.action, decision.args),)),)
