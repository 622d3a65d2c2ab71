"""Makes a ruling from what a person gives, checks that it would apply, and stores it."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.worker import Allowance, Worker
from ..history import refs
from ..history.writer import check_out
from ..minds.person import typed_plan
from ..minds.replies.forms import Unusable
from ..proposals.proposal_log import Proposal
from ..protocol.descriptions import DefinitionDescription
from ..protocol.errors import UsageError, WorldError
from ..protocol.inbox import InboxAttempt
from ..protocol.inputs import ActionCall, Ruling
from ..protocol.rulings import flaw_in, verdict_of
from . import pending_attempts
from .attempts import try_ruling


class RulingDraft(NamedTuple):
    """A ruling as a person gives it. Nothing in it has been checked."""

    text: str
    acts: Sequence[Any]  # each is a pair of an action and its arguments, or a line such as "pay r1 5"
    facts: Sequence[Mapping[str, object]]
    has_patch: bool
    to: list[str] | None
    reads: list[str]
    topic: str


def _calls(draft: RulingDraft, actions: dict[str, DefinitionDescription]) -> list[ActionCall]:
    calls: list[ActionCall] = []
    for act in [draft.acts] if isinstance(draft.acts, str) else draft.acts:
        if not isinstance(act, str):
            calls.append({"action": act[0], "args": act[1]})
            continue
        try:
            calls += typed_plan(act, actions)["plan"]
        except Unusable as unusable:
            raise UsageError(f"the act {act!r} cannot be used: {unusable}") from None
    return calls


def _well_formed(draft: RulingDraft, agent: str, actions: dict[str, DefinitionDescription]) -> Ruling:
    """The draft as an input, in plain data and without its empty fields. Raises UsageError if it is malformed."""
    try:
        calls = _calls(draft, actions)
        verdict = verdict_of(calls, draft.facts, draft.has_patch)
        required = {"kind": "ruling", "agent": agent, "by": "person", "verdict": verdict, "text": draft.text}
        details = {"acts": calls, "facts": draft.facts, "to": draft.to, "reads": draft.reads, "topic": draft.topic}
        filled = {key: value for key, value in details.items() if value or key == "to"}
        ruling: Ruling = json.loads(json.dumps(required | filled, allow_nan=False))
    except (TypeError, ValueError, LookupError, RecursionError):
        raise UsageError("a ruling's acts and facts must be plain data, with finite numbers") from None
    if flaw := flaw_in(ruling):
        raise UsageError(f"in the ruling, {flaw}")
    return ruling


def record_ruling(
    store: Store,
    allowance: Allowance,
    attempt: InboxAttempt,
    draft: RulingDraft,
    by: str | None,
    propose_patch: Callable[[], Proposal],
) -> Ruling:
    """Store the draft as the answer to a waiting attempt, once a trial at the head has shown that it applies.

    If the draft has a patch, `propose_patch` is called after that trial.
    """
    with Worker(allowance) as worker:
        engine = check_out(store, worker, refs.head(store, attempt["branch"]))
        actions = {action["name"]: action for action in engine.loaded.definitions("action")}
        ruling = _well_formed(draft, attempt["agent"], actions)
        if flaw := try_ruling(engine, [], attempt, ruling):
            raise WorldError(f"the ruling cannot be applied: {flaw}", "the attempt still waits; mend it, or deny it")
    if draft.has_patch:
        proposal = propose_patch()
        if proposal["status"] == "refused":
            hint = f"see worldcode review {proposal['id']}"
            raise WorldError("the gate refused the patch, so the attempt still waits", hint)
        ruling["proposed"] = proposal["id"]
    pending_attempts.answer(store, attempt, ruling, by)
    return ruling
