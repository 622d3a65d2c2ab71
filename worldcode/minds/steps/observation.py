"""Observe: take the goal into the capsule, and what happened into memory."""

import textwrap
from typing import Any

from ...protocol.observations import ActOutcome, Observation, ObservedEvent, ProposalStatus
from ...text.quotes import quoted
from ..agent import Agent
from ..memory.capsule import Call
from ..memory.memories import LONGEST, Memory
from . import view_changes

ADDRESSED = 6  # an event at least this important makes its hearer plan again
_OVERHEARD, _ROUTINE, _SETBACK = 3, 1, 4
_MOST_EVENTS = 50  # remembered of one tick
_CONTINUED = "(continued) "


def _importance(event: ObservedEvent) -> int:
    given = event["data"].get("importance")
    return min(max(given, 1), 10) if type(given) is int else ADDRESSED if event["addressed"] else _OVERHEARD


def _remember_in_full(agent: Agent, text: str, importance: int, ago: int) -> Memory:
    """A long observation takes several memories, and the first is returned. It stops at what one prompt could show."""
    most = agent.settings.prompt_chars
    if len(text) > most:
        text = f"{text[:most]}... I missed {len(text) - most:,} more characters."
    pieces = [text]
    if len(text) > LONGEST:
        pieces = textwrap.wrap(
            text, LONGEST, subsequent_indent=_CONTINUED, replace_whitespace=False, break_on_hyphens=False
        )
    first = agent.remember("observation", pieces[0], importance, ago=ago)
    for piece in pieces[1:]:  # these bring no reflection nearer
        agent.memories.add(first.tick, first.kind, piece, importance, first.place)
    return first


def _hear(agent: Agent, events: list[ObservedEvent], ago: int) -> None:
    kept = sorted(range(len(events)), key=lambda at: -_importance(events[at]))[:_MOST_EVENTS]
    for event in (events[at] for at in sorted(kept)):
        data = {key: value for key, value in event["data"].items() if key != "importance"}
        text = f"I heard: {event['text']}" + f" {quoted(data)}" * bool(data)
        _remember_in_full(agent, text, _importance(event), ago)
        if _importance(event) >= ADDRESSED:
            agent.update(replan=agent.state.replan or "addressed")
    if len(events) > len(kept):
        agent.remember("observation", f"I missed {len(events) - len(kept)} more events.", _ROUTINE, ago=ago)


def _own_deeds(outcomes: list[ActOutcome]) -> list[str]:
    calls = [str(Call.of(outcome["action"], outcome["args"])) for outcome in outcomes]
    return [
        f"I did {call}." if outcome["status"] == "ok" else f"I tried {call}, but: {outcome['reason']}."
        for call, outcome in zip(calls, outcomes, strict=True)
    ]


def _remember_tick(agent: Agent, before: Any, seen: Observation, ago: int) -> None:
    """What the agent did in the tick that has just ended, and how its view changed from `before`."""
    if not ago and view_changes.fingerprint(before) not in ("", agent.state.last_view):
        # Its first view, or one that changed between ticks: no change that it remembers tells of it.
        _remember_in_full(agent, f"I saw at first: {'; '.join(view_changes.whole(before))}.", _ROUTINE, ago)
    lines = _own_deeds(seen["outcomes"])
    if changes := view_changes.changes(before, seen["view"]):
        lines.append(f"I saw: {'; '.join(changes)}.")
    if lines:
        failed = any(outcome["status"] != "ok" for outcome in seen["outcomes"])
        memory = _remember_in_full(agent, " ".join(lines), _SETBACK if failed else _ROUTINE, ago)
        if not ago:
            agent.trace["observed"] = memory.id
    if not ago:
        agent.update(last_view=view_changes.fingerprint(seen["view"]))


def _hear_verdicts(agent: Agent, proposals: list[ProposalStatus], ago: int) -> None:
    for found in proposals:
        if agent.state.verdicts.get(found["id"]) != found["status"] and found["status"] != "submitted":
            text = f"My proposal {quoted(found['why'])} is {found['status']}. {found['verdict']}"
            _remember_in_full(agent, text.strip(), 7, ago)
            agent.update(verdicts=agent.state.verdicts | {found["id"]: found["status"]})


def observe(agent: Agent, seen: Observation) -> None:
    """It is called before and after each tick, and nothing is remembered twice."""
    before, agent.seen = agent.seen["view"], seen
    goal, settings = seen["goal"], agent.settings
    agent.revise(
        objective="\n".join(filter(None, [goal["objective"], settings.objective])),
        success=(*goal.get("success", ()), *settings.success),
        constraints=(*goal.get("constraints", ()), *settings.constraints),
        evidence=tuple(goal.get("evidence", ())),
    )
    past, (last, heard) = seen["tick"] - 1, agent.state.heard
    ago = agent.tick - past
    if past != last:
        _remember_tick(agent, before, seen, ago)
    _hear(agent, seen["events"][heard if past == last else 0 :], ago)
    _hear_verdicts(agent, seen["proposals"], ago)
    agent.update(heard=(past, len(seen["events"])))
