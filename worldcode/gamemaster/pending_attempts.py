"""Attempts that wait for a person's ruling, and the rulings given. Both are side records until their tick commits."""

from worldcode_library import commits, encoding
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..history import records, refs
from ..proposals import proposal_log
from ..protocol.errors import UsageError
from ..protocol.inbox import InboxAttempt
from ..protocol.inputs import Ruling
from ..protocol.requests.gamemaster import Attempt
from ..protocol.rulings import flaw_in
from ..protocol.side_records import PersonRuling, WaitingAttempt


def _id_of(tick: int, attempt: Attempt) -> str:
    """An attempt's id. It leaves out the commit, so an answer still stands if a patch lands before the run goes on."""
    return encoding.name("attempt", encoding.encode([tick, attempt["agent"], attempt["text"]]))[:12]


def _ruling_in(answer: PersonRuling, agent: str) -> Ruling:
    """The answer's ruling, checked, since a repository may come from anyone."""
    ruling = answer["ruling"]
    if flaw_in(ruling) or (ruling.get("kind"), ruling.get("agent")) != ("ruling", agent):
        raise Damaged(f"the stored ruling on the attempt of {agent[:80]!r} is malformed")
    return ruling


def ask(store: Store, branch: str, tick: int, attempts: list[Attempt]) -> dict[str, Ruling]:
    """Each ruling that has been given, by agent. If any is missing, these become the attempts that wait."""
    pending: list[WaitingAttempt] = [{"id": _id_of(tick, attempt), "tick": tick, **attempt} for attempt in attempts]
    answers = {attempt["agent"]: records.RULING.latest(store, branch, attempt["id"]) for attempt in pending}
    if not all(answers.values()) and records.ATTEMPTS.latest(store, branch) != pending:
        records.ATTEMPTS.append(store, branch, "", pending)
    return {agent: _ruling_in(answer, agent) for agent, answer in answers.items() if answer}


def on_branch(store: Store, branch: str) -> list[InboxAttempt]:
    """The attempts of the branch's next tick that have no ruling yet."""
    next_tick = commits.link(store, refs.head(store, branch)).tick + 1
    pending = records.ATTEMPTS.latest(store, branch) or []
    return [
        {**attempt, "branch": branch}
        for attempt in pending
        if attempt["tick"] == next_tick and not records.RULING.latest(store, branch, attempt["id"])
    ]


def find(store: Store, branch: str, name: str) -> InboxAttempt:
    """The one waiting attempt whose agent is `name`, or else whose id starts with it."""
    waiting = on_branch(store, branch)
    matches = [attempt for attempt in waiting if attempt["agent"] == name]
    if name and not matches:
        matches = [attempt for attempt in waiting if attempt["id"].startswith(name)]
    if len(matches) != 1:
        hint = f"see worldcode rulings; {len(waiting) or 'no'} attempts wait on the branch {branch}"
        raise UsageError(f"{len(matches) or 'no'} waiting attempts go by {name!r}", hint)
    return matches[0]


def answer(store: Store, attempt: InboxAttempt, ruling: Ruling, by: str | None) -> None:
    """Store a person's ruling, for the next run to apply."""
    with store.transaction(durable=True):
        find(store, attempt["branch"], attempt["id"])  # somebody else may have answered meanwhile
        record = PersonRuling(ruling=ruling, by=by or proposal_log.this_person(), time=proposal_log.now())
        records.RULING.append(store, attempt["branch"], attempt["id"], record)
