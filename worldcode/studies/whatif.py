"""What if: fork with a change, live the same stretch of ticks again, and say where the two histories part."""

from collections.abc import Iterator
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..history import reading, refs, tables
from ..history.differences import differences
from ..patches import borrowing, proposals
from ..runs.running import Run
from ..runs.scenario import Scenario
from ..wire.inputs import is_tick
from .divergence import Moment, first_difference


def relive(run: Run, start: str, end: str, minds: Scenario | None, keep_seed: bool) -> list[str]:
    """Repeat on `run`'s branch what happened after `start`, with recorded actions unless `minds` choose anew.

    Later patches and interventions are repeated too, so that they do not pass for an effect of the change.
    Gives a note for each patch that no longer applies.
    """
    store, notes = run.store, []
    names = reading.lineage(store, end, commits.link(store, start).tick)
    for commit in (commits.read(store, name) for name in names[names.index(start) + 1 :]):
        inputs = reading.section(store, commit, "inputs", [])
        if is_tick(inputs):
            acts = [] if minds else [given for given in inputs if given["kind"] == "act"]
            run.play(1, {commit.tick: acts}, minds)
        elif inputs[0]["kind"] == "patch":
            notes += _repeat_patch(run, commit, inputs[0])
        elif inputs[0]["kind"] != "verdict" and not (inputs[0]["kind"] == "seed" and keep_seed):
            run.between_ticks(inputs[0])
    return notes


def _repeat_patch(run: Run, commit: Commit, given: dict[str, Any]) -> list[str]:
    store, desk = run.store, run.desk
    entries = reading.section(store, commit, "standing", {}).get("proposals", [])
    proposal = proposals.load(store, run.branch, given["proposal"])
    if proposal is not None or any(entry["id"] == given["proposal"] for entry in entries):
        if proposal is None or (desk.rules.approval == "world" and not desk.reasons_to_wait(proposal)):
            return []  # the world decides for itself again
    else:
        proposal = desk.submit(borrowing.taken(store, run.head.id, commit, given["why"]))
    if proposal["status"] in proposals.OPEN:
        proposals.decide(
            store, run.branch, proposal["id"], "approved", proposals.this_person(), "as in the original", person=True
        )
        run.settle()
    status = desk.get(proposal["id"])["status"]
    return (
        []
        if status == "committed"
        else [f"the patch at tick {commit.tick} is {status} here: see the proposal {proposal['id']}"]
    )


def _moments(store: Store, worker: Worker, head: str, after: int) -> Iterator[tuple[int, Moment]]:
    state, last = None, after
    described: dict[str, Any] = {}
    for commit in reading.walk(store, head, after):
        state = reading.state_at(store, commit.id) if state is None else reading.advance(store, state, commit)
        if commit.tick > last:
            last = commit.tick
            if commit.program not in described:
                described[commit.program] = Loaded(worker, reading.program_at(store, commit.id)).description
            kinds = ("inputs", "outcomes", "events", "change")
            sections = {kind: store.get(name) for kind in kinds if (name := getattr(commit, kind))}
            yield commit.tick, Moment(described[commit.program], sections, lambda: state)  # noqa: B023


def contrast(store: Store, worker: Worker, original: str, changed: str, start: str) -> dict[str, Any]:
    """Where two recorded histories first part after `start`, and their metrics at the last tick that both reached."""
    after = commits.link(store, start).tick
    pairs = zip(_moments(store, worker, original, after), _moments(store, worker, changed, after), strict=False)
    found = (
        {"tick": tick, **row}
        for (tick, one), (_, other) in pairs
        if (row := first_difference(one, other, tick == after + 1))
    )
    tick = min(commits.link(store, name).tick for name in (original, changed))
    ends = [commits.read(store, refs.at_tick(store, name, tick)) for name in (original, changed)]
    old, new = (tables.flat(reading.section(store, commit, "metrics", {})) for commit in ends)
    return {"divergence": next(found, None), "compared_at": tick, "metrics": list(differences(old, new))}
