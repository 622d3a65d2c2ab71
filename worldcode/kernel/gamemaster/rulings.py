"""Applies a game master's ruling on a free-text attempt, as one transaction, and records it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from worldcode_vm.characters import literal
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import kind_of

from ...protocol import inputs
from ...protocol.inputs import ATTEMPT, GAME_MASTER, LONGEST_ATTEMPT
from ...protocol.rulings import flaw_in
from ...protocol.steps import Event, RulingRecord
from ..context import Context, WritingContext
from ..definitions import Definition
from ..failures import Stopped, blamed
from ..handles import Ruling
from ..session import Session
from . import facts

if TYPE_CHECKING:
    from ..actions import Turns

RULING = Definition("ruling", "on an attempt", facts.write, {}, {})
_UNFIT = ["refused", "the game master's ruling could not be applied"]  # the cause may tell of a secret


class Failure(NamedTuple):
    outcome: list[Any]  # as the actor hears of it
    cause: str  # for the game master


def text_of(act: Any) -> str | None:
    """What an act attempts, if it is a well-formed attempt."""
    args = act.get("args", {})
    text = args.get("text")
    is_sound = len(args) == 1 and type(text) is str and text.strip() and len(text) <= LONGEST_ATTEMPT
    return text if act["action"] == ATTEMPT and is_sound else None


def _scripted(turns: "Turns", script: Definition, agent: str, text: str) -> dict[str, Any]:
    """It reads the true state, and can change it only by the ruling that it returns. Raises Failed."""
    session, program = turns.session, turns.session.program
    ctx = Context(session, script, turns.tick, agent)

    def decide() -> dict[str, Any]:
        found = script.function(session.world, ctx, text)
        if type(found) is not Ruling:
            raise Misuse(f"a game master must return ruling(...), not {kind_of(found)}", 'to deny: ruling("why not")')
        ruling = {"kind": "ruling", "agent": agent, "by": "rule", **found._plain, "reads": program.fact_reads}
        if flaw := flaw_in(ruling):
            raise Misuse(f"in the ruling, {flaw}")
        return ruling

    session.calls += 1
    session.running, program.fact_reads = (script, ctx), []
    try:
        return dict(program.machine.call(decide, (), "action_fuel"))
    finally:
        program.fact_reads = None


def _holding(session: Session, ruling: dict[str, Any]) -> list[str]:
    """The invariants that hold, and the views that work: the actor's, and one from outside each fact's audience."""
    held, viewers = [], [ruling["agent"]]
    for invariant in session.program.roles["invariant"]:
        with suppress(Stopped):
            held += [f"the invariant {invariant.name}"] * bool(session.read(invariant, bool))
    for audience in (fact["audience"] for fact in ruling["facts"] if fact.get("audience") is not None):
        viewers += islice((agent for agent in session.roster if agent not in audience), 1)
    for agent in dict.fromkeys(viewers):
        with suppress(Stopped):
            session.view(agent)
            held.append(f"the view of {agent}")
    return held


def _write(session: Session, ctx: WritingContext, ruling: dict[str, Any]) -> None:
    facts.write(session, ctx, ruling)
    if "patch" in ruling:
        WritingContext(session, RULING, ctx.tick, GAME_MASTER).propose(ruling["patch"], ruling["text"])


def _apply(turns: "Turns", ruling: dict[str, Any], checking: bool) -> Failure | None:
    session, agent = turns.session, ruling["agent"]
    for other in ruling["to"] or ():
        if not session.has_agent(other):
            return Failure(_UNFIT, f"it is perceived by {literal(other[:80])}, who is no agent")
    for call in ruling.get("acts", ()):
        if call["action"] not in session.program.actions:
            return Failure(_UNFIT, f"there is no action {literal(call['action'][:80])}")
        outcome = turns.take(inputs.act(agent, call["action"], call.get("args")))
        if outcome[0] == "refused":  # its reason may repeat an argument, which was chosen in sight of the secrets
            return Failure(_UNFIT, f"{call['action']}: {outcome[1]}")
        if outcome != "ok":
            return Failure(outcome, f"{call['action']}: it failed")
    # An action may leave an invariant open for a rule to mend. A fact has no such excuse.
    held = _holding(session, ruling) if checking and ruling.get("facts") else []
    ctx, mark = WritingContext(session, RULING, turns.tick, agent), journal.savepoint()
    try:
        session.write(RULING, _write, ctx, session, ctx, ruling)
    except Failed as failure:
        return Failure(_UNFIT, failure.problems[0].message)
    session.update_roster(mark)
    still = _holding(session, ruling) if held else []
    return next((Failure(_UNFIT, f"it breaks {name}") for name in held if name not in still), None)


@contextmanager
def _undone(session: Session) -> Iterator[None]:
    """No tracer hears of what happens here, so `why` never lists a write that did not last."""
    before = journal.savepoint(), len(session.events), session.standing, session.roster, session.doubt
    watchers = session.observer, session.printed, mode.on_write
    session.observer = session.printed = mode.on_write = None
    try:
        yield
    finally:
        mark, events, session.standing, session.roster, session.doubt = before
        journal.rollback(mark)
        del session.events[events:]
        session.observer, session.printed, mode.on_write = watchers


def _record(session: Session, ruling: dict[str, Any], text: str, failure: Failure | None) -> None:
    """As an event, of which those who perceive it are told only the text."""
    agent, to = ruling["agent"], ruling["to"]
    event: Event = {"by": "ruling", "actor": agent, "text": ruling["text"]}
    if failure or to is not None:
        event["to"] = [] if failure else list(dict.fromkeys([agent, *to]))
    kept = {key: value for key, value in ruling.items() if value and key not in ("kind", "agent", "text", "to")}
    event["ruling"] = cast(RulingRecord, {"attempt": text, **kept})
    if failure:
        event["ruling"]["flaw"] = failure.cause
    session.events.append(event)


def adjudicate(turns: "Turns", act: Any) -> Any:
    """Gives the attempt's outcome. With no ruling among the tick's inputs, the world's own @game_master rules."""
    session, agent, text = turns.session, act["agent"], text_of(act)
    if text is None:
        return ["refused", f"{ATTEMPT} takes only text, of 1 to {LONGEST_ATTEMPT:,} characters"]
    ruling, script = turns.rulings.pop(agent, None), session.program.one("game_master")
    if ruling is None:
        if script is None:
            return ["refused", "there is no game master here"]
        try:
            ruling = _scripted(turns, script, agent, text)
        except Failed as failed:
            turns.faults.append(problem := blamed(failed, script, agent))
            return ["fault", problem.kind, problem.line]
    trial = turns.copy_for(agent)
    with _undone(session):
        failure = _apply(trial, ruling, checking=True)
    turns.faults += trial.faults
    if failure is None:
        session.ruling = ruling
        try:
            _apply(turns, ruling, checking=False)
        finally:
            session.ruling = None
    _record(session, ruling, text, failure)
    if failure is not None:
        return failure.outcome
    return "ok" if ruling["verdict"] in ("actions", "facts") else ["refused", ruling["text"]]
