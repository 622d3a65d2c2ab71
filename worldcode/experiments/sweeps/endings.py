"""How a run of a sweep ended. An ending is recorded on its branch, so that no later sweep does the run again."""

from itertools import dropwhile, pairwise
from typing import Literal, TypedDict

from worldcode_library.errors import ServerUnavailable, StoreError
from worldcode_library.store import Store

from ...gamemaster import pending_attempts
from ...history import reader, records, refs, tick_records
from ...protocol.errors import Paused, WorldcodeError
from ...runs import degeneracy, desertion, uncounted
from ...runs.run import Run
from ...scenario import spending

_ENDING = "ending"

Status = Literal["finished", "degenerate", "failed", "paused", "waiting"]


class Outcome(TypedDict, total=False):
    status: Status
    reason: str
    hint: str
    commit: str
    faults: int
    uncounted: dict[str, int]  # the fields of Uncounted
    calls: int
    tokens: int
    cost: float
    missing_layers: dict[str, str]  # of the sandbox on its worker's machine, and why; never stored
    needs_a_person: bool  # if not, whatever paused it would pause the arm's other runs too


def known(store: Store, branch: str, last_tick: int) -> Outcome | None:
    """A failure stands only until its branch moves, as it does when someone mends the world there."""
    found: Outcome | None = records.latest(store, branch, _ENDING, str(last_tick))
    return None if found and found["status"] == "failed" and found["commit"] != store.head(branch) else found


def of_error(error: WorldcodeError | StoreError) -> Outcome:
    words = [error.message, *map(str, error.problems[:1])] if isinstance(error, WorldcodeError) else [str(error)]
    return Outcome(
        status="paused" if isinstance(error, Paused | ServerUnavailable) else "failed",
        reason=": ".join(words).split("\nhint: ")[0],
        hint=error.hint,
    )


def _tally(run: Run, commit: str, first_tick: int) -> Outcome:
    lost = uncounted.count(run.store, run.branch, commit, first_tick)
    calls, tokens, cost = spending.spent_by(run.store, run.branch)
    return Outcome(commit=commit, faults=lost.faults, uncounted=lost._asdict(), calls=calls, tokens=tokens, cost=cost)


def _changes_by_people(store: Store, commit: str, first_tick: int, forked_at: str | None) -> list[str]:
    """Oldest first. An arm's own patch counts as a person's too."""
    own = dropwhile(lambda found: forked_at and found.id != forked_at, reader.walk(store, commit, first_tick))
    return [
        f"at tick {found.tick}, a person added a {given['kind']} that is not part of its arm"
        for before, found in pairwise(own)
        if before.tick == found.tick
        for given in reader.section(store, found, "inputs", [])
        if given["kind"] == "skill" or (given["kind"] == "patch" and given["author"] is None)
    ]


def record_end(run: Run, first_tick: int, last_tick: int, forked_at: str | None, arm_has_patch: bool) -> Outcome:
    store, head = run.store, run.head
    commit = refs.at_tick(store, head.id, last_tick) if head.tick > last_tick else head.id
    kinds = (*degeneracy.KINDS, desertion.KIND)
    flags = [flag for flag in tick_records.flags(store, run.branch, commit) if flag["kind"] in kinds]
    symptoms = [f"at tick {flag['tick']}, {flag['text']}" for flag in flags if flag["tick"] > first_tick]
    symptoms += run.symptoms() if commit == head.id else []  # it may have begun before the sweep did
    by_hand = _changes_by_people(store, commit, first_tick, forked_at)[1 if arm_has_patch else 0 :]
    ending = Outcome(status="degenerate" if symptoms else "finished")
    if remarks := symptoms[:1] + by_hand[:1]:
        ending["reason"] = "; ".join(remarks)
    ending |= _tally(run, commit, first_tick)
    store.append(run.branch, _ENDING, str(last_tick), ending)
    return ending


def record_stop(run: Run, first_tick: int, last_tick: int, error: WorldcodeError) -> Outcome:
    """Only a stop by the world itself is an ending. Anything else may be mended outside, and is tried again."""
    store, head = run.store, run.head.id
    outcome = of_error(error) | _tally(run, head, first_tick)
    if isinstance(error, Paused):
        awaited = run.settings.scenario.patches.pause_while_pending and run.proposal_queue.with_status("pending")
        return outcome | {"needs_a_person": bool(awaited or pending_attempts.on_branch(store, run.branch))}
    if (records.latest(store, run.branch, "stopped") or {}).get("head") == head:
        store.append(run.branch, _ENDING, str(last_tick), outcome)
    return outcome
