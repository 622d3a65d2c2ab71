"""Applies a game master's ruling on a free-text attempt, as one transaction, and records it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, cast

from worldcode_vm.characters import literal
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import kind_of

from ...protocol import inputs
from ...protocol.inputs import ATTEMPT, GAME_MASTER, LONGEST_ATTEMPT, Act, Input, Ruling
from ...protocol.rulings import flaw_in
from ...protocol.steps import Event, Outcome, RulingRecord
from .. import handles
from ..context import Context
from ..definitions import Definition
from ..failures import Stopped, problem_in_call
from ..features import ActionHandler, ActionResult, Feature, TickActions
from ..session import Session
from ..writing_context import WritingContext
from .facts import FactKeeping, set_facts

RULING = Definition("ruling", "on an attempt", set_facts, {}, {})
_UNFIT: Outcome = ["refused", "the game master's ruling could not be applied"]  # the cause may tell of a secret


class Adjudication(Feature):
    """Provides the action `attempt`, which a ruling among the tick's inputs or the world's @game_master answers."""

    ruling: Ruling | None = None  # the one that is being applied

    def actions(self, other_inputs: Sequence[Input]) -> Mapping[str, ActionHandler]:
        rulings = {ruling["agent"]: ruling for ruling in other_inputs if ruling["kind"] == "ruling"}
        return {ATTEMPT: partial(self._take_attempt, rulings)}

    def offers_an_action(self) -> bool:
        return bool(self.program.roles["game_master"])

    def adjudicator(self) -> str | None:
        return self.ruling["by"] if self.ruling else None

    def _take_attempt(self, rulings: dict[str, Ruling], turns: TickActions, act: Act) -> ActionResult:
        text = attempt_text(act)
        if text is None:
            reason = f"{ATTEMPT} takes only text, of 1 to {LONGEST_ATTEMPT:,} characters"
            return ActionResult(["refused", reason], uses_turn=False)
        agent = act["agent"]
        return ActionResult(self._adjudicate(turns, agent, text, rulings.pop(agent, None)), uses_turn=True)

    def _adjudicate(self, turns: TickActions, agent: str, text: str, ruling: Ruling | None) -> Outcome:
        """Try the ruling, apply it if that went well, and record it. With none, the world's own @game_master rules."""
        session = turns.session
        if ruling is None:
            script = self.program.first("game_master")
            if script is None:
                return ["refused", "there is no game master here"]
            try:
                ruling = _scripted_ruling(turns, script, agent, text)
            except Failed as failed:
                problem = problem_in_call(failed, script, agent)
                turns.faults.append(problem)
                return ["fault", problem.kind, problem.line]
        trial = turns.copy_for(agent)
        with _undone(session):
            failure = _apply(trial, ruling, checking=True)
        turns.faults += trial.faults
        if failure is None:
            self.ruling = ruling
            try:
                _apply(turns, ruling, checking=False)
            finally:
                self.ruling = None
        _record(session, ruling, text, failure)
        if failure is not None:
            return failure.outcome
        return "ok" if ruling["verdict"] in ("actions", "facts") else ["refused", ruling["text"]]


class Failure(NamedTuple):
    """Why a ruling could not be applied."""

    outcome: Outcome  # as the actor hears of it
    cause: str  # for the game master


def attempt_text(act: Act) -> str | None:
    """What an act attempts, if it is a well-formed attempt."""
    args = act.get("args", {})
    text = args.get("text")
    is_sound = len(args) == 1 and type(text) is str and text.strip() and len(text) <= LONGEST_ATTEMPT
    return text if act["action"] == ATTEMPT and is_sound else None


def _scripted_ruling(turns: TickActions, script: Definition, agent: str, text: str) -> Ruling:
    """Ask the world's @game_master. It reads the true state, and can change it only by its ruling. Raises Failed."""
    session = turns.session
    facts = FactKeeping.of(session.program)
    ctx = Context(session, script, turns.tick, agent)

    def decide() -> Mapping[str, object]:
        answer = script.function(session.world, ctx, text)
        if type(answer) is not handles.Ruling:
            raise Misuse(f"a game master must return ruling(...), not {kind_of(answer)}", 'to deny: ruling("why not")')
        ruling = {"kind": "ruling", "agent": agent, "by": "rule", **answer._plain, "reads": facts.reads}
        if flaw := flaw_in(ruling):
            raise Misuse(f"in the ruling, {flaw}")
        return ruling

    session.calls += 1
    session.running = script, ctx
    facts.reads = []
    try:
        return cast(Ruling, session.program.machine.call(decide, (), "action_fuel"))
    finally:
        facts.reads = None


def _passing_checks(session: Session, ruling: Ruling) -> list[str]:
    """The invariants that hold, and the views that work: the actor's, and one from outside each fact's audience."""
    passing = []
    for invariant in session.program.roles["invariant"]:
        with suppress(Stopped):
            if session.read(invariant, bool):
                passing.append(f"the invariant {invariant.name}")
    viewers = [ruling["agent"]]
    for fact in ruling["facts"]:
        if (audience := fact.get("audience")) is not None:
            viewers += islice((agent for agent in session.roster if agent not in audience), 1)
    for agent in dict.fromkeys(viewers):
        with suppress(Stopped):
            session.view(agent)
            passing.append(f"the view of {agent}")
    return passing


def _write(session: Session, ctx: WritingContext, ruling: Ruling) -> None:
    set_facts(session, ctx, ruling)
    if "patch" in ruling:
        WritingContext(session, RULING, ctx.tick, GAME_MASTER).propose(ruling["patch"], ruling["text"])


def _apply(turns: TickActions, ruling: Ruling, checking: bool) -> Failure | None:
    """Take a ruling's acts and set its facts. With `checking`, it fails if the facts break an invariant or a view."""
    session = turns.session
    agent = ruling["agent"]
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
    passed_before = _passing_checks(session, ruling) if checking and ruling.get("facts") else []
    ctx = WritingContext(session, RULING, turns.tick, agent)
    mark = journal.savepoint()
    try:
        session.write(RULING, _write, ctx, session, ctx, ruling)
    except Failed as failure:
        return Failure(_UNFIT, failure.problems[0].message)
    session.update_roster(mark)
    passed_after = _passing_checks(session, ruling) if passed_before else []
    broken = [name for name in passed_before if name not in passed_after]
    return Failure(_UNFIT, f"it breaks {broken[0]}") if broken else None


@contextmanager
def _undone(session: Session) -> Iterator[None]:
    """Undo what the block does, within a tick. No tracer is told, so `why` never lists a write that did not last."""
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


def _record(session: Session, ruling: Ruling, text: str, failure: Failure | None) -> None:
    """Add the ruling to the tick's events. Those who perceive it are told only its text."""
    agent, to = ruling["agent"], ruling["to"]
    event: Event = {"by": "ruling", "actor": agent, "text": ruling["text"]}
    if failure or to is not None:
        event["to"] = [] if failure else list(dict.fromkeys([agent, *(to or ())]))
    kept = {key: value for key, value in ruling.items() if value and key not in ("kind", "agent", "text", "to")}
    event["ruling"] = cast(RulingRecord, {"attempt": text, **kept})
    if failure:
        event["ruling"]["flaw"] = failure.cause
    session.events.append(event)
