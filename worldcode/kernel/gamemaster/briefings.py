"""What a game master on the host is told before it rules, and what its ruling would do."""

from collections.abc import Callable
from typing import Any

from ...protocol.inputs import ATTEMPT, GAME_MASTER, Act
from ...protocol.requests.gamemaster import Attempt, Briefing
from ...protocol.rulings import EVERYONE
from ...protocol.steps import Event
from .. import policies, transition
from ..failures import Stopped
from ..session import Session
from .rulings import text_of


def attempts(session: Session, acts: list[Act]) -> list[Attempt]:
    """Those that will come to a ruling: each agent's first main action, if that is an attempt."""
    actions = session.program.actions
    firsts: dict[str, str | None] = {}
    for act in acts:
        is_main = act["action"] in actions and not actions[act["action"]].options.get("free")
        if is_main or text_of(act):
            firsts.setdefault(act["agent"], None if is_main else text_of(act))
    able = session.roster.keys() - session.silenced if ATTEMPT not in actions else set()
    return [{"agent": agent, "text": text} for agent, text in firsts.items() if text and agent in able]


def briefing(session: Session, agents: list[str]) -> Briefing:
    """The true state, with its facts apart; the last tick's events; and what each of `agents` sees and may do."""
    state = session.world._vm_dump()
    held = state.pop(session.program.facts, None)
    heard = [event for event in session.news.events if event.get("to") != []]
    return {
        "state": state,
        "facts": held,
        "agents": list(session.roster),
        "events": [{"text": event["text"], "to": event.get("to", EVERYONE)} for event in heard],
        "proposals": session.proposed_by(GAME_MASTER),
        "actors": {
            agent: {
                "brief": session.brief(agent)["objective"],
                "view": session.view(agent),
                "actions": [found.name for found in policies.offered(session, agent)],
            }
            for agent in agents
        },
    }


def _undoing(session: Session, play: Callable[[], list[Event]]) -> list[Event] | Stopped:
    try:
        with session.undone():
            return play()
    except Stopped as stopped:
        return stopped


def rehearse(session: Session, inputs: list[Any]) -> str | None:
    """Play a tick whose `inputs` end with one attempt and its ruling, and undo it. Gives the ruling's flaw."""

    def only_the_acts() -> list[Event]:
        transition.play(session, inputs, calls=sum(given["kind"] == "act" for given in inputs))
        return session.events

    events = _undoing(session, lambda: transition.step(session, inputs).events)
    if isinstance(events, Stopped):
        without = _undoing(session, lambda: transition.step(session, inputs[:-2]).events)
        if isinstance(without, Stopped):  # the ruling is not to blame, and else not even a denial could be given
            events = _undoing(session, only_the_acts)
    if isinstance(events, Stopped):
        return f"the run would stop: {events.problems[0].message}"
    own = [event["ruling"] for event in events if "ruling" in event and event["actor"] == inputs[-1]["agent"]]
    return own[0].get("flaw") if own else None
