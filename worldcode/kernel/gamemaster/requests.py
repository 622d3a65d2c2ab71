"""Answers the requests of a game master on the host."""

from ...protocol.requests.gamemaster import (
    Attempt,
    Briefing,
    FindQuotedSecret,
    GetBriefing,
    ListAttempts,
    QuotedSecret,
    RulingsTrial,
    TakeTalliedStep,
    TryRulings,
)
from ...protocol.requests.programs import ListUnmatchedPlaces, ListUnmatchedSecrets
from ...protocol.requests.sessions import StepReply
from ..steps import TriedStep, choose_by_policies
from ..worker_state import WorkerState
from . import briefings, dry_runs
from .quotes.search import QuoteSearch
from .tally import Tally
from .writable_places import WritablePlaces, unmatched


@ListAttempts.handler
def list_attempts(worker: WorkerState, request: ListAttempts) -> list[Attempt]:
    """Give the next tick's attempts. Policies are run to learn theirs, and will choose the same in the step."""
    session = worker.session
    acts = [act for act in request.inputs if act["kind"] == "act"]
    if request.minds is not None:
        worker.assignment(request.minds).can_always_act = True
        with session.undone():
            acts += choose_by_policies(worker, request.minds, request.chosen)[0]
    return briefings.attempts(session, acts)


@GetBriefing.handler
def get_briefing(worker: WorkerState, request: GetBriefing) -> Briefing:
    return briefings.briefing(worker.session, request.agents)


@TryRulings.handler
def try_rulings(worker: WorkerState, request: TryRulings) -> RulingsTrial:
    return dry_runs.try_rulings(worker.session, list(request.inputs))


@FindQuotedSecret.handler
def find_quoted_secret(worker: WorkerState, request: FindQuotedSecret) -> QuotedSecret | None:
    return QuoteSearch(worker.session, request.ruling, request.attempt, list(request.inputs)).find()


@TakeTalliedStep.handler
def take_tallied_step(worker: WorkerState, request: TakeTalliedStep) -> StepReply:
    tally = Tally(worker.session)
    return TriedStep(worker, request, tally).keep()._replace(tally=tally.report())


@ListUnmatchedSecrets.handler
def list_unmatched_secrets(worker: WorkerState, request: ListUnmatchedSecrets) -> dict[str, str]:
    return unmatched(worker.program, request.patterns)


@ListUnmatchedPlaces.handler
def list_unmatched_places(worker: WorkerState, request: ListUnmatchedPlaces) -> dict[str, str]:
    return worker.program.attached(WritablePlaces).flaws
