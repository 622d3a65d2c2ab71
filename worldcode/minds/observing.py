"""Observe: take the goal into the capsule, and what happened into memory."""

from itertools import islice
from typing import Any

from ..wire import paths
from .agent import Agent
from .capsule import Call
from .mind import Observation
from .quoting import quoted

ADDRESSED = 6  # an event at least this important makes its hearer plan again
_OVERHEARD, _ROUTINE, _SETBACK = 3, 1, 4
_MOST_EVENTS, _MOST_CHANGES = 50, 8  # remembered of one tick


def _importance(event: dict[str, Any]) -> int:
    given = event["data"].get("importance")
    return min(max(given, 1), 10) if type(given) is int else ADDRESSED if event["addressed"] else _OVERHEARD


def _hear(agent: Agent, events: list[dict[str, Any]], ago: int) -> None:
    kept = sorted(range(len(events)), key=lambda at: -_importance(events[at]))[:_MOST_EVENTS]
    for event in (events[at] for at in sorted(kept)):
        data = {key: value for key, value in event["data"].items() if key != "importance"}
        text = f"I heard: {event['text']}" + f" {quoted(data)}" * bool(data)
        agent.remember("observation", text, _importance(event), ago=ago)
        if _importance(event) >= ADDRESSED:
            agent.update(replan=agent.state.replan or "addressed")
    if len(events) > len(kept):
        agent.remember("observation", f"I missed {len(events) - len(kept)} more events.", _ROUTINE, ago=ago)


def _own_deeds(outcomes: list[dict[str, Any]]) -> list[str]:
    calls = [str(Call.of(found["action"], found["args"])) for found in outcomes]
    return [
        f"I did {call[:600]}." if found["status"] == "ok" else f"I tried {call[:600]}, but: {found['reason']}."
        for call, found in zip(calls, outcomes, strict=True)
    ]


def _change(path: str, old: Any, new: Any) -> str:
    if isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        return f"{path or 'all'} gained {paths.gist(new[len(old) :], 120)}"
    return f"{path or 'all'} {paths.gist(old)} -> {paths.gist(new)}"


def _sights(before: Any, after: Any) -> list[str]:
    changes = [_change(*found) for found in islice(paths.changed(before, after), _MOST_CHANGES)]
    return [f"I saw: {'; '.join(changes)}."] if changes else []


def _hear_verdicts(agent: Agent, proposals: list[dict[str, Any]], ago: int) -> None:
    for found in proposals:
        if agent.state.verdicts.get(found["id"]) != found["status"] and found["status"] != "submitted":
            text = f"My proposal {quoted(found['why'])} is {found['status']}. {found['verdict']}"
            agent.remember("observation", text.strip(), 7, ago=ago)
            agent.update(verdicts=agent.state.verdicts | {found["id"]: found["status"]})


def observe(agent: Agent, seen: Observation) -> None:
    """It is called before and after each tick, and nothing is remembered twice."""
    before, agent.seen = agent.seen["view"], seen
    goal, casting = seen["goal"], agent.casting
    agent.revise(
        objective="\n".join(filter(None, [goal["objective"], casting.objective])),
        success=(*goal.get("success", ()), *casting.success),
        constraints=(*goal.get("constraints", ()), *casting.constraints),
        evidence=tuple(goal.get("evidence", ())),
    )
    past, (last, heard) = seen["tick"] - 1, agent.state.heard
    ago = agent.tick - past
    if past != last and (lines := _own_deeds(seen["outcomes"]) + _sights(before, seen["view"])):
        failed = any(found["status"] != "ok" for found in seen["outcomes"])
        memory = agent.remember("observation", " ".join(lines), _SETBACK if failed else _ROUTINE, ago=ago)
        if not ago:
            agent.trace["observed"] = memory.id
    _hear(agent, seen["events"][heard if past == last else 0 :], ago)
    _hear_verdicts(agent, seen["proposals"], ago)
    agent.update(heard=(past, len(seen["events"])))
