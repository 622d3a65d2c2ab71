"""Plan: decide whether the agent needs a new plan, ask for one, and turn the reply into a queue of steps."""

from collections import Counter
from typing import Any

from ...protocol import paths
from ...protocol.descriptions import DefinitionDescription
from ...protocol.project import Project
from ...text.quotes import bare, quoted
from ..agent import Agent
from ..memory.capsule import Call, Conclusion, Expectation, Step
from ..person import typed_plan
from ..prompt_builder import Part, Prompt, template
from ..questions import TURN, Question, ask
from ..replies import schemas
from ..replies.forms import Claim, Forecast, Plan, Unusable
from . import bills, recall, waking
from .offers import offer_to
from .verification import recurring

_REASONS = {
    "start": "You have no plan.",
    "macroturn": "It is time to plan again.",
    "failure": "Your last plan failed.",
    "surprise": "Things did not go as you expected.",
    "addressed": "Something has come up that concerns you.",
    "bill": "There is a new bill, and you may vote on it.",
    "outcome": "There is news of a bill that you proposed.",
    "offer": "An action has come on offer that was not before.",
    "woken": "Something that your plan was to wake you for has happened.",
    "simulation": "In a trial, your first plan was refused.",
}
_NOTE_IMPORTANCE = 3


def actions(agent: Agent) -> dict[str, DefinitionDescription]:
    """The actions on offer to the agent now, with the built-in ones, by name."""
    return offer_to(agent).actions


def may_write_a_patch(agent: Agent) -> bool:
    """Whether an action on offer proposes a patch. Only then may the agent read the program."""
    return any(name == schemas.PROPOSE or name in agent.bill_actions for name in actions(agent))


def reason_to_plan(agent: Agent) -> str | None:
    """Why the agent must plan in this tick, as a key of _REASONS, or None if it can follow its plan."""
    state, queue = agent.state, agent.capsule.plan
    if not agent.seen["actions"]:
        return None
    if not state.planned:
        return "start"
    if state.replan:
        return state.replan
    if not queue or agent.tick - state.planned >= agent.settings.macroturn:
        return "macroturn"
    next_actions = {call.action for call in queue[0].calls}
    if not next_actions <= actions(agent).keys():
        return "failure"
    # A plan whose next step takes the new action has foreseen it.
    return "offer" if set(agent.seen["actions"]) - set(state.offered) - next_actions else None


def topic(agent: Agent) -> str:
    """What memory is searched for."""
    latest = [memory.text for memory in recall.news(agent, agent.state.known)[:5]]
    return "\n".join([*latest, agent.capsule.objective[:1_000], quoted(agent.seen["view"])[:1_000]])


def action_listing(agent: Agent) -> str:
    """The actions on offer, in words for the system message."""
    return offer_to(agent).listing


def view_part(agent: Agent) -> Part:
    """The section of a prompt that shows the agent's view."""
    return Part("view", "What you see now:", agent.seen["view"])


def source_part(agent: Agent) -> Part:
    """The section of a prompt that shows as much of the program as models may read."""
    source = agent.surroundings.source()
    title = template("files").strip() if Project(source).has_modules else "The world is this Python program:"
    return Part("source", title, text=source)


def turn_parts(agent: Agent, recalled: list[Part]) -> list[Part]:
    """The sections of a turn's prompt, in any loop. `recalled` are those of memories."""
    return [*recalled, recurring(agent), *bills.parts(agent), view_part(agent)]


def check_evidence(claim: Claim, prompt: Prompt) -> None:
    """Raise Unusable unless the claim has text, and cites only memories that were in the prompt."""
    if not claim.text.strip():
        raise Unusable("text is empty")
    unseen = [name for name in claim.evidence if name not in prompt.memories]
    if unseen or not claim.evidence:
        shown = ", ".join(prompt.memories) or "there are none"
        raise Unusable(f"evidence must list ids of the memories shown ({shown})")


def check_call(action: str, args: dict[str, Any], offered: dict[str, DefinitionDescription]) -> None:
    """Check the names of an action and of its arguments, or raise Unusable.

    The world checks types and bounds, and its refusal is an outcome to learn from.
    """
    if action not in offered:
        raise Unusable(f"each action must be one of {', '.join(offered)}")
    parameters = offered[action]["parameters"]
    needed = {name for name, parameter in parameters.items() if "default" not in parameter}
    if not needed <= args.keys() <= parameters.keys():
        raise Unusable(f"the args of {action} are: {', '.join(parameters) or 'none'}")


def _check_steps(reply: Plan, offered: dict[str, DefinitionDescription]) -> None:
    for intent in reply.plan:
        check_call(intent.action, intent.args, offered)


def _queue(reply: Plan, offered: dict[str, DefinitionDescription], ticks: int) -> tuple[tuple[Step, ...], bool]:
    """The steps of the first `ticks`, and whether they are all. Free actions go with the next main one."""
    steps: list[list[Call]] = [[]]
    for intent in reply.plan:
        if len(steps) > ticks + 1:
            break
        call = Call.of(intent.action, intent.args)
        free = offered[intent.action].get("free")
        for _ in range(min(intent.times, ticks + 1)):
            if free and Counter(earlier.action for earlier in steps[-1])[call.action] >= free:
                steps.append([])
            steps[-1].append(call)
            if not free:
                steps.append([])
    queue = [Step(calls=tuple(calls)) for calls in steps if calls]
    return tuple(queue[:ticks]), len(queue) <= ticks


def testable(agent: Agent, forecasts: list[Forecast]) -> list[Forecast]:
    """The forecasts that the view can bear out. The others are noted in the trace."""

    def is_testable(forecast: Forecast) -> bool:
        value = paths.at(agent.seen["view"], forecast.path)
        return value is not paths.ABSENT and (forecast.change in ("stays", "changes") or paths.size(value) is not None)

    for forecast in forecasts:
        if not is_testable(forecast):
            agent.trace.setdefault("untestable", []).append(f"{forecast.path[:100]} {forecast.change}")
    return list(filter(is_testable, forecasts))[:10]


def question(agent: Agent, reason: str, parts: list[Part]) -> Question[Plan]:
    """The question that asks for a plan. `parts` are the sections of memories."""
    offer = offer_to(agent)
    offered = offer.actions
    ticks = agent.settings.macroturn
    check = ", ".join(f"{bare(path)} {change}" for path, change in agent.seen["goal"].get("check", {}).items())
    task = template("plan_now", reason=_REASONS[reason])
    if check:
        task += f" {template('plan_check', check=check)}"
    return Question(
        TURN,
        template("plan_person") if agent.settings.person else task,
        turn_parts(agent, parts),
        Plan,
        offer.plan_schema,
        offer.listing,
        lambda reply, _: _check_steps(reply, offered),
        typed=lambda line: typed_plan(line, offered),
        instructions="" if agent.settings.person else template("plan", ticks=ticks),
        offered=list(offered.values()),
    )


def _conclusion(agent: Agent, claim: Claim | None, prompt: Prompt, is_whole: bool) -> Conclusion | None:
    """The conclusion to hold until the plan ends, or None if it could never be stored."""
    if claim is None or not claim.text.strip():
        return None
    if not is_whole:
        agent.trace["conclusion"] = "dropped: its plan is longer than a macroturn"
        return None
    try:
        check_evidence(claim, prompt)
    except Unusable:
        agent.trace["conclusion"] = "dropped: it does not cite memories that were shown"
        return None
    return Conclusion(text=claim.text[:2_000], evidence=tuple(dict.fromkeys(claim.evidence)))


def plan(agent: Agent, reason: str, asked: Question[Plan]) -> None:
    """Put a new plan in the capsule. After a reply that is of no use, the agent has none, and idles."""
    if "planned" not in agent.trace and agent.capsule.conclusion:
        agent.trace["conclusion"] = "dropped: its plan was not finished"
    agent.trace.setdefault("planned", reason)
    try:
        reply, prompt = ask(agent, "plan", asked)
    except Unusable as unusable:
        agent.record_invalid(str(unusable))
        agent.drop_plan()
        return
    view, capsule = agent.seen["view"], agent.capsule
    capsule.plan, is_whole = _queue(reply, actions(agent), agent.settings.macroturn)
    expected = testable(agent, reply.expect) if is_whole else []  # of an end that it will not reach
    capsule.expected = tuple(Expectation.of(view, forecast.path, forecast.change) for forecast in expected)
    capsule.conclusion = _conclusion(agent, reply.conclusion, prompt, is_whole)
    check = agent.seen["goal"].get("check", {})
    capsule.check = tuple(Expectation.of(view, path, change) for path, change in check.items())
    recalled = {memory.id for part in asked.parts if part.name == "memories" for memory in part.memories}
    agent.state.consulted = tuple(name for name in prompt.memories if name in recalled)
    waking.set_alarms(agent, reply.wake)
    agent.note = reply.note.strip()
    agent.keep_reasoning(agent.note)


def adopt(agent: Agent) -> None:
    """Settle on the plan. Only the one that stands after its trial leaves a mark on memory."""
    if agent.capsule.plan:
        agent.memories.change("retrieved", *agent.state.consulted)
        agent.state.planned = agent.tick
        agent.state.replan = None
        agent.state.known = len(agent.memories.ever)
        if agent.note:
            agent.remember("note", agent.note, _NOTE_IMPORTANCE)
