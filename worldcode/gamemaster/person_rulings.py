"""A person's ruling on an attempt that waits."""

import json
from collections.abc import Sequence
from typing import Any

from ..engine.worker import Worker
from ..history.writer import check_out
from ..minds.person import typed_plan
from ..minds.replies.forms import Unusable
from ..proposals import proposal_log
from ..protocol.errors import UsageError, WorldError
from ..protocol.rulings import flaw_in, verdict_of
from ..runs.run import Run
from . import pending_attempts
from .hosted_game_master import rehearse


def _calls(acts: Sequence[Any], actions: dict[str, Any]) -> list[dict[str, Any]]:
    """Each act is a pair of an action and its arguments, or a line as a person types it."""
    calls: list[dict[str, Any]] = []
    for act in [acts] if isinstance(acts, str) else acts:
        try:
            calls += typed_plan(act, actions)["plan"] if isinstance(act, str) else [{"action": act[0], "args": act[1]}]
        except Unusable as unusable:
            raise UsageError(f"the act {act!r} cannot be used: {unusable}") from None
    return calls


def tried(
    run: Run, attempt: dict[str, Any], text: str, acts: Sequence[Any], facts: Any, has_patch: bool, **more: Any
) -> dict[str, Any]:
    """The ruling as an input, once it is known to apply. `more` has `to`, `topic` and `reads`."""
    with Worker(run.workflow.rules.allowance) as worker:
        engine = check_out(run.store, worker, run.head.id)
        try:
            calls = _calls(acts, {found["name"]: found for found in engine.loaded.definitions("action")})
            verdict, details = verdict_of(calls, facts, has_patch), {"acts": calls, "facts": facts, **more}
            made = {"kind": "ruling", "agent": attempt["agent"], "by": "person", "verdict": verdict, "text": text}
            made |= {key: value for key, value in details.items() if value or key == "to"}
            ruling = dict(json.loads(json.dumps(made, allow_nan=False)))
        except (TypeError, ValueError, LookupError, RecursionError):
            raise UsageError("a ruling's acts and facts must be plain data, with finite numbers") from None
        if flaw := flaw_in(ruling):
            raise UsageError(f"in the ruling, {flaw}")
        if flaw := rehearse(engine, [], {"agent": attempt["agent"], "text": attempt["text"]}, ruling):
            raise WorldError(f"the ruling cannot be applied: {flaw}", "the attempt still waits; mend it, or deny it")
    return ruling


def give(run: Run, attempt: dict[str, Any], given: dict[str, Any], by: str | None) -> None:
    with run.store.transaction(durable=True):
        pending_attempts.find(run.store, run.branch, attempt["id"])  # somebody else may have answered meanwhile
        pending_attempts.answer(
            run.store, run.branch, attempt["id"], given, by or proposal_log.this_person(), proposal_log.now()
        )
