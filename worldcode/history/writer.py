"""Checks a commit out into a worker, and commits the steps taken from there."""

import json
from typing import Any

from worldcode_library import commits, programs, trees
from worldcode_library.commits import Commit
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded
from ..engine.worker import Allowance, Worker
from ..protocol.frames import encode
from ..protocol.long_work import doing
from ..protocol.steps import BULKY_STATE, Position, Standing
from . import reader

_POLICY = "policy/"  # the prefix, in the minds tree, of each policy's memory
_COMMIT_COST = 1_000  # what reading one more commit costs, in bytes of change
_LEAST_BACKLOG = 400_000  # bytes of change since the last snapshot, below which no new one is due
_BACKLOG_RATIO = 4  # nor is one due before those changes are this many times the size of the state


def position(store: Store, name: str) -> Position:
    """All that a worker needs to go on from a commit."""
    commit = commits.read(store, name)
    minds = trees.items(store, commit.minds)
    memory = {key.removeprefix(_POLICY): packed for key, packed in minds if key.startswith(_POLICY)}
    if not all(isinstance(packed, str) for packed in memory.values()):
        raise Damaged(f"the commit {name[:12]} has no seed, or malformed minds")
    return {
        "state": encode(reader.state_at(store, name)),
        "tick": commit.tick,
        "standing": reader.standing(store, commit),
        "news": reader.news_at(store, name),
        "memory": memory,
    }


def check_out(store: Store, worker: Worker, name: str, printing: bool = False) -> Engine:
    """An engine in `worker` that stands at a commit."""
    with doing(f"loading tick {commits.link(store, name).tick:,}"):
        start = position(store, name)
        return Engine(Loaded(worker, reader.program_at(store, name)), start, printing=printing)


def successor(parent: Commit | None, step: Step, sections: dict[str, str], program: str, minds: str | None) -> Commit:
    """The commit for `step`, given the ids of its stored parts. A standing that did not change is the parent's."""
    object_ids = {"standing": parent.standing if parent else None, **sections}
    parent_id = parent.id if parent else None
    return Commit(parent_id, step.tick, program, minds=minds, done=step.done or None, **object_ids)


class Writer:
    """Commits steps to one branch. The caller must hold the branch's lock."""

    standing: Standing  # at the head; a new branch has none until its first commit

    def __init__(self, store: Store, branch: str, engine: Engine | None, head: str | None) -> None:
        """`engine` stands at `head`. Only a `RunWriter` has none at first."""
        self.store, self.branch = store, branch
        self.head = commits.read(store, head) if head else None
        if self.head:
            self.standing = reader.standing(store, self.head)
        self._backlog = commits.link(store, head).backlog if head else 0
        self._engine: Engine | None = None
        if engine is not None:
            self._use(engine)

    def _use(self, engine: Engine) -> None:
        self._engine = engine
        self._state_size = engine.opening_size  # as last seen
        self._program = engine.loaded.program if self.head else None

    @property
    def engine(self) -> Engine:
        """The engine that stands at the head."""
        assert self._engine is not None
        return self._engine

    def commit(self, step: Step, minds: dict[str, Any] | None = None) -> Commit:
        """Store `step`, with what minds on the host now remember, and move the branch to it: all or nothing."""
        store, parent = self.store, self.head
        remembered = {_POLICY + agent: packed for agent, packed in step.remembered.items()} | (minds or {})
        backlog = self._backlog + len(step.sections.get("change", b"")) + _COMMIT_COST
        snapshot = step.sections.get("state") or self._snapshot_if_due(backlog)
        with store.transaction():
            program = parent.program if parent and step.program is self._program else programs.save(store, step.program)
            minds_tree = trees.update(store, parent.minds if parent else None, remembered)
            sections = {kind: store.put(kind, body) for kind, body in step.sections.items()}
            commit = successor(parent, step, sections, program, minds_tree)
            backlog = 0 if snapshot else backlog
            name = commits.add(store, commit, store.put("state", snapshot) if snapshot else None, backlog)
            store.move(self.branch, commit.parent, name)
        self.head, self._backlog, self._program = commit, backlog, step.program
        if "standing" in step.sections:
            self.standing = json.loads(step.sections["standing"])
        return commit

    @property
    def change_before_snapshot(self) -> int:
        """The bytes that the next step's change must stay below, if its commit is not to ask for the whole state."""
        return self._snapshot_due_at - self._backlog - _COMMIT_COST

    @property
    def _snapshot_due_at(self) -> int:
        return max(_LEAST_BACKLOG, _BACKLOG_RATIO * self._state_size)

    def _snapshot_if_due(self, backlog: int) -> bytes | None:
        """The whole state, if enough has changed since it was last stored.

        So snapshots take a fixed share of the store, and bound the work of reaching any tick.
        """
        if backlog < self._snapshot_due_at:
            return None
        with doing("taking a snapshot"):
            state = self.engine.dump()
        self._state_size = len(state)
        return state if backlog >= _BACKLOG_RATIO * len(state) else None


class RunWriter(Writer):
    """A Writer with a worker of its own, into which it checks the head out when the engine is first needed."""

    def __init__(self, store: Store, branch: str, head: str, allowance: Allowance) -> None:
        super().__init__(store, branch, None, head)
        self._allowance = allowance
        self._worker: Worker | None = None

    @property
    def engine(self) -> Engine:
        self.load()
        return super().engine

    def load(self) -> None:
        """Check the head out, unless that has been done."""
        if self._engine is None:
            assert self.head is not None
            self.close()
            self._worker = Worker(self._allowance)
            self._use(check_out(self.store, self._worker, self.head.id, printing=True))

    def make_room(self) -> None:
        """If the state is bulky, give its memory back until the engine is next needed. Call it between steps."""
        if self._engine is not None and self._state_size > BULKY_STATE:
            self.close()

    def close(self) -> None:
        """Let the worker go."""
        if self._worker is not None:
            self._worker.close()
        self._worker = self._engine = None
