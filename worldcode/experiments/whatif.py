"""What if: fork with a change, live the same stretch of ticks again, and say where the two histories part."""

from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..history import metrics, reader, records, refs, tables
from ..proposals import derived_drafts, proposal_log
from ..protocol.errors import WorldError
from ..protocol.inputs import Input, Patch, Verdict, is_tick
from ..runs import uncounted
from ..runs.forks import is_unfinished
from ..runs.run import Run
from ..scenario.scenario_file import Scenario
from ..text.plurals import counted
from .divergence import Moment, first_difference


def relive(run: Run, start: str, end: str, minds: Scenario | None, keep_seed: bool) -> list[str]:
    """Repeat on `run`'s branch what happened after `start`, with recorded actions unless `minds` choose anew.

    Later patches and interventions are repeated too, so that they do not pass for an effect of the change.
    Gives a note for each patch that no longer applies. If it is paused, the next call goes on from there.
    """
    store = run.store
    kept = records.latest(store, run.branch, "whatif") if is_unfinished(store, run.branch) else {}
    notes: list[str] = kept.get("notes", [])
    by_minds: set[str] = set(kept.get("by_minds", ()))  # proposals that recorded actions will not make again

    def keep(reached: str) -> None:
        store.append(run.branch, "whatif", "", {"reached": reached, "notes": notes, "by_minds": sorted(by_minds)})

    keep(reached := kept.get("reached", start))
    names = reader.lineage(store, end, commits.link(store, reached).tick)
    for name in names[names.index(reached) + 1 :]:
        commit = commits.read(store, name)
        inputs = reader.section(store, commit, "inputs", [])
        if not is_tick(inputs):
            notes += _repeat(run, commit, inputs[0], by_minds, keep_seed, partial(keep, name))
            keep(name)
            continue
        recorded = [] if minds else inputs
        by_minds.update(given["proposal"] for given in recorded if "proposal" in given)
        if run.head.done and commit.tick > run.head.tick:
            notes.append(f"the world is done at tick {run.head.tick} here")
            break
        acts = [given for given in recorded if given["kind"] in ("act", "ruling")]
        if commit.tick >= run.head.tick:  # with no tick to play, it still settles what an interruption left
            run.play(commit.tick - run.head.tick, {commit.tick: acts}, minds, recorded=True)
    store.append(run.branch, "whatif", "", {"notes": notes})
    return notes


def _repeat(
    run: Run, commit: Commit, given: Input, by_minds: set[str], keep_seed: bool, keep: Callable[[], None]
) -> list[str]:
    """A patch or a rejection can safely be repeated twice. Anything else is marked as done in its own transaction."""
    if given["kind"] == "patch":
        obstacle = _repeat_patch(run, commit, given, by_minds)
        return [f"the patch at tick {commit.tick} {obstacle}"] if obstacle else []
    if given["kind"] == "verdict":
        _repeat_rejection(run, given)
    elif not (given["kind"] == "seed" and keep_seed):
        with run.store.transaction():
            run.between_ticks(given)
            keep()
    return []


def _decide(run: Run, proposal: proposal_log.Proposal, status: str, why: str) -> None:
    if proposal["status"] in proposal_log.OPEN:
        proposal_log.decide(run.store, run.branch, proposal["id"], status, proposal_log.this_person(), why, person=True)
        run.settle()


def _is_up_to_the_world(run: Run, proposal: proposal_log.Proposal) -> bool:
    return run.workflow.rules.approval == "world" and not run.workflow.reasons_to_wait(proposal)


def _repeat_rejection(run: Run, verdict: Verdict) -> None:
    proposal = proposal_log.load(run.store, run.branch, verdict["proposal"])
    if verdict["status"] == "rejected" and proposal is not None and not _is_up_to_the_world(run, proposal):
        _decide(run, proposal, "rejected", verdict["text"])


def _repeat_patch(run: Run, commit: Commit, given: Patch, by_minds: set[str]) -> str | None:
    """Gives the reason, if it did not land."""
    store, name = run.store, given["proposal"]
    entries = reader.section(store, commit, "standing", {}).get("proposals", [])
    comes_from_within = name not in by_minds and any(entry["id"] == name for entry in entries)
    proposal = proposal_log.load(store, run.branch, name)
    if proposal is None:
        if comes_from_within:
            return "was not proposed here"
        try:
            proposal = run.workflow.submit(derived_drafts.taken(store, run.head.id, commit, given["why"]))
        except WorldError as conflict:
            return f"does not apply here: {conflict.message}"
    elif comes_from_within and _is_up_to_the_world(run, proposal):
        return None
    _decide(run, proposal, "approved", "as in the original")
    status = run.workflow.get(proposal["id"])["status"]
    return None if status == "committed" else f"is {status} here: see the proposal {proposal['id']}"


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


def _moments(store: Store, worker: Worker, head: str, after: int) -> Iterator[tuple[int, Moment]]:
    state, last = None, after
    described: dict[str, Any] = {}
    for commit in reader.walk(store, head, after):
        state = reader.state_at(store, commit.id) if state is None else reader.advance(store, state, commit)
        if commit.tick > last:
            last = commit.tick
            if commit.program not in described:
                described[commit.program] = Loaded(worker, reader.program_at(store, commit.id)).description
            kinds = ("inputs", "outcomes", "events", "change")
            sections = {kind: store.get(name) for kind in kinds if (name := getattr(commit, kind))}
            yield commit.tick, Moment(described[commit.program], sections, _constant(state))


def contrast(store: Store, worker: Worker, original: str, changed: str, start: str) -> dict[str, Any]:
    """Where two recorded histories first part after `start`, and their metrics at the last tick that both reached."""
    after = commits.link(store, start).tick
    pairs = zip(_moments(store, worker, original, after), _moments(store, worker, changed, after), strict=False)
    divergence = None
    for (tick, one), (_, other) in pairs:
        if row := first_difference(one, other, tick == after + 1):
            divergence = {"tick": tick, **row}
            break
    tick = min(commits.link(store, name).tick for name in (original, changed))
    ends = [commits.read(store, refs.at_tick(store, name, tick)) for name in (original, changed)]
    old, new = (reader.section(store, commit, "metrics", {}) for commit in ends)
    return {"divergence": divergence, "compared_at": tick, "metrics": metrics.changes(old, new)}


def not_counted(store: Store, heads: dict[str, str], start: str, tick: int) -> dict[str, dict[str, int]]:
    """For each branch in `heads`, what did not count from `start` up to `tick`."""
    after = commits.link(store, start).tick
    return {
        branch: uncounted.count(store, branch, refs.at_tick(store, head, tick), after)._asdict()
        for branch, head in heads.items()
    }


def misfits(store: Store, original: str, changed: str, start: str, silenced: Container[str]) -> list[str]:
    """A note if recorded actions now fail, since the metrics then show agents who never adapted to the change."""
    after = commits.link(store, start).tick

    def tally(head: str, is_ok: bool) -> Counter[tuple[int, str, str]]:
        rows = (row for commit in reader.walk(store, head, after) for row in tables.actions_of(store, commit))
        kept = (row for row in rows if (row["status"] == "ok") == is_ok and row["agent"] not in silenced)
        return Counter((row["tick"], row["agent"], row["action"]) for row in kept)

    failed = (tally(changed, False) - tally(original, False)).total()
    advice = "--actions minds lets agents choose anew"
    return [f"{counted(failed, 'recorded action')} worked before and failed here; {advice}"] if failed else []


def unread(agents: list[str], minds: Scenario | None) -> list[str]:
    """A note for each agent whose changed memories had no way to matter."""
    cause = "no model plays it in this scenario" if minds else "its actions were the recorded ones; add --actions minds"
    deaf = [agent for agent in dict.fromkeys(agents) if not (minds and minds.mind_of(agent).model)]
    return [f"nothing read the memories of {agent}, as {cause}" for agent in deaf]
