"""Tries a ruling from a game master on the host in a tick that is then undone, so that a flaw can be mended first."""

from collections.abc import Callable

from ...protocol.inputs import Input
from ...protocol.steps import Event
from .. import transition
from ..failures import Stopped
from ..session import Session


def _play_and_undo(session: Session, play: Callable[[], list[Event]]) -> list[Event] | Stopped:
    try:
        with session.undone():
            return play()
    except Stopped as stopped:
        return stopped


def find_flaw(session: Session, inputs: list[Input]) -> str | None:
    """Why a ruling could not be applied, or None if it can. The tick's `inputs` end with one attempt and its ruling."""

    def play_only_the_acts() -> list[Event]:
        transition.play_tick(session, inputs, calls=sum(step_input["kind"] == "act" for step_input in inputs))
        return session.events

    events = _play_and_undo(session, lambda: transition.step(session, inputs).events)
    if isinstance(events, Stopped):
        without_ruling = _play_and_undo(session, lambda: transition.step(session, inputs[:-2]).events)
        if isinstance(without_ruling, Stopped):  # the ruling is not to blame, and else not even a denial could be given
            events = _play_and_undo(session, play_only_the_acts)
    if isinstance(events, Stopped):
        return f"the run would stop: {events.problems[0].message}"
    agent = inputs[-1].get("agent")
    return next(
        (event["ruling"].get("flaw") for event in events if "ruling" in event and event["actor"] == agent), None
    )
