"""Runs recorded inputs again. Neither the gate nor any mind is asked: what they said is among the inputs."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from worldcode_library import commits, encoding, programs
from worldcode_library.commits import Commit
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded
from ..engine.worker import Stopped, Worker
from ..wire.errors import WorkerDied
from ..wire.inputs import is_tick
from . import reading
from .differences import differences
from .writing import check_out, successor


class Divergence(NamedTuple):
    tick: int
    commit: str
    path: str  # such as "state.residents.r3.cash" or "outcomes.4"
    recorded: Any
    replayed: Any


class Replay(NamedTuple):
    ok: bool
    tick: int
    commit: str  # the id that re-execution reached
    state_hash: str
    commits: int
    divergence: Divergence | None = None


def _check_kinds(commit: Commit, parent: Commit | None, inputs: list[Any]) -> None:
    if parent is not None and commit.tick > parent.tick:
        fit = all(is_tick([given]) for given in inputs)
    else:
        fit = len(inputs) == 1 and not is_tick(inputs) and (inputs[0]["kind"] == "setup") == (parent is None)
    if not fit:
        raise Damaged(f"the commit {commit.id[:12]} has inputs that cannot stand at tick {commit.tick}")


def apply(store: Store, engine: Engine, commit: Commit, parent: Commit | None, **options: Any) -> Step:
    """Step `engine` with the inputs that `commit` recorded."""
    if parent is not None and commit.tick > parent.tick:
        try:
            return engine.step(store.get(commit.inputs) if commit.inputs else [], **options)
        except WorkerDied:  # a tick's inputs are passed on unread, for speed, so see whether they were the cause
            _check_kinds(commit, parent, reading.section(store, commit, "inputs", []))
            raise
    inputs = reading.section(store, commit, "inputs", [])
    _check_kinds(commit, parent, inputs)
    is_patch = inputs[0]["kind"] == "patch"
    return engine.step(inputs, reading.program_at(store, commit.id) if is_patch else None, **options)


def rerun(
    store: Store, worker: Worker, name: str, since: int = 0, **options: Any
) -> Iterator[tuple[Commit, Step, Engine]]:
    """Each commit up to `name` from tick `since` on, with the step that it gives now."""
    engine, parent = None, None
    for commit in reading.walk(store, name, since):
        if engine is None and commit.parent is not None:
            engine, parent = check_out(store, worker, commit.parent), commits.read(store, commit.parent)
        elif engine is None:
            engine = Engine(Loaded(worker, reading.program_at(store, commit.id)))
        yield commit, apply(store, engine, commit, parent, **options), engine
        parent = commit


def replay(store: Store, worker: Worker, name: str) -> Replay:
    parent: Commit | None = None
    count, state = 0, b""
    try:
        for commit, step, engine in rerun(store, worker, name):
            count += 1
            sections = {kind: encoding.name(kind, body) for kind, body in step.sections.items()}
            again = successor(parent, step, sections, programs.name(step.program), commit.minds)
            snapshot = commits.link(store, commit.id).snapshot
            if again != commit or snapshot is not None or commit.id == name:
                state = engine.dump()
                stored = reading.state_hash(reading.state_at(store, commit.id))
                if again != commit or stored != encoding.name("state", state):
                    found = _divergence(store, commit, step, state)
                    return Replay(False, commit.tick, again.id, encoding.name("state", state), count, found)
            parent = commit
    except Stopped as stopped:
        failed = commits.read(store, reading.lineage(store, name)[count])
        found = Divergence(failed.tick, failed.id, "step", "committed", str(stopped.problems[0]))
        return Replay(False, failed.tick, parent.id if parent else "", "", count, found)
    assert parent is not None
    return Replay(True, parent.tick, parent.id, encoding.name("state", state), count)


def _divergence(store: Store, commit: Commit, step: Step, state: bytes) -> Divergence:
    kinds = ("outcomes", "events", "metrics", "inputs", "standing", "change")
    recorded = {
        "state": reading.state_at(store, commit.id),
        **{k: reading.section(store, commit, k, None) for k in kinds},
    }
    replayed = {"state": json.loads(state), **{kind: step.read(kind, None) for kind in kinds}}
    if "standing" not in step.sections and commit.parent is not None:  # unchanged, so it is the parent's
        replayed["standing"] = reading.section(store, commits.read(store, commit.parent), "standing", None)
    first = next(differences(recorded, replayed), {"path": "commit"})
    return Divergence(commit.tick, commit.id, first["path"], first.get("old"), first.get("new"))
