"""What a game master on the host is told before it rules, and what its ruling would do."""

from typing import Any

from ..wire.inputs import ATTEMPT, GAME_MASTER
from . import choosing, facts, transition
from .failures import Stopped
from .rulings import text_of
from .session import Session


def attempts(session: Session, acts: list[Any]) -> list[dict[str, str]]:
    """Those that will come to a ruling: each agent's first main action, if that is an attempt."""
    actions = session.program.actions
    firsts: dict[str, str | None] = {}
    for act in acts:
        is_main = act["action"] in actions and not actions[act["action"]].options.get("free")
        if is_main or text_of(act):
            firsts.setdefault(act["agent"], None if is_main else text_of(act))
    able = session.roster.keys() - session.standing.get("silenced", ()) if ATTEMPT not in actions else set()
    return [{"agent": agent, "text": text} for agent, text in firsts.items() if text and agent in able]


def briefing(session: Session, agents: list[str]) -> dict[str, Any]:
    """The true state, with its facts apart; the last tick's events; and what each of `agents` sees and may do."""
    state = session.world._vm_dump()
    held = state.pop(facts.field_name(session.program), None)
    own = [entry for entry in session.standing.get("proposals", ()) if entry["author"] == GAME_MASTER]
    return {
        **{"state": state, "facts": held, "agents": list(session.roster)},
        "events": [event["text"] for event in session.news.events if event.get("to") != []],
        "proposals": [{key: entry[key] for key in ("id", "why", "status", "verdict")} for entry in own],
        "actors": {
            agent: {"view": session.view(agent), "actions": [found.name for found in choosing.offered(session, agent)]}
            for agent in agents
        },
    }


def rehearse(session: Session, inputs: list[Any]) -> dict[str, Any]:
    """Play a whole tick that ends with one attempt and its ruling, and undo it."""
    saved, printed, session.printed = session.save(), session.printed, None
    try:
        events = transition.step(session, inputs).events
        own = [event["ruling"] for event in events if "ruling" in event and event["actor"] == inputs[-1]["agent"]]
        return {"flaw": own[0].get("flaw") if own else None, "stops": False}
    except Stopped as stopped:
        return {"flaw": f"the run would stop: {stopped.problems[0].message}", "stops": True}
    finally:
        session.restore(saved)
        session.printed = printed
