"""An agent's mind at one commit: its capsule and plan, its latest turn with each prompt, and its memories."""

from typing import Any, TypedDict, cast

from worldcode_library import commits, trees
from worldcode_library.store import Store

from ...history.cache import LruCache
from ...protocol.errors import UsageError
from ...protocol.traces import CapsuleFields, MemoryRow, TurnRow
from . import traces
from .storage import MindState, MindStore


class CapsuleText(CapsuleFields):
    """A capsule with each step of its plan as a line of text."""

    plan: list[str]


class PlanState(TypedDict):
    """What an agent means to do."""

    capsule: CapsuleText
    planned: int  # the tick of the last plan
    replan: str | None  # why the next tick must plan


class Snapshot(TypedDict, total=False):
    """An agent that a model or a person has played has the first three, and any other agent the last two."""

    plan: PlanState
    turn: TurnRow | None  # its latest
    memories: list[MemoryRow]  # newest first
    policy_memory: Any  # what a scripted policy remembers
    class_memory: Any  # what a user's own class remembers


class _LinkCachingStore(Store):
    """A view of a store that keeps the links of memory chains, as every tick's chain has those of the tick before."""

    def __init__(self, store: Store) -> None:
        vars(self).update(vars(store))
        self._links: LruCache[Any] = LruCache(50_000)

    def get_json(self, name: str) -> Any:
        value = self._links.peek(name) or super().get_json(name)
        is_link = isinstance(value, dict) and value.keys() == {"previous", "entries"}
        return self._links.get(name, lambda: value) if is_link else value


def _plan_state(state: MindState) -> PlanState:
    capsule = state.capsule
    fields = capsule.model_dump(exclude={"plan", "expected", "check"})
    fields["id"] = capsule.id
    fields["plan"] = list(map(str, capsule.plan))
    fields["expected"] = list(map(str, capsule.expected))
    fields["check"] = list(map(str, capsule.check))
    return PlanState(capsule=cast(CapsuleText, fields), planned=state.planned, replan=state.replan)


def _read(store: Store, branch: str, commit: commits.Commit, agent: str) -> Snapshot:
    mind_store = MindStore(store).open(commit.minds)
    try:
        memories = traces.memories(store, commit.id, agent)[::-1]
    except UsageError:  # no model or person has played it
        return Snapshot(
            policy_memory=trees.get(store, commit.minds, f"policy/{agent}"), class_memory=mind_store.class_memory(agent)
        )
    state = mind_store.state(agent)
    turn = None
    if (tick := state.trace.get("tick")) is not None:  # its latest turn may be long past
        turn_commit = commits.earliest(store, commit.id, lambda link: link.tick >= tick).id
        turn = next(iter(traces.trace(store, branch, turn_commit, agent, tick)), None)
    return Snapshot(plan=_plan_state(state), turn=turn, memories=memories)


class SnapshotCache:
    """Reads the Snapshot of any agent at any commit, and keeps the latest few."""

    def __init__(self, store: Store) -> None:
        self._store = _LinkCachingStore(store)
        self._snapshots: LruCache[Snapshot] = LruCache(8)

    def of(self, branch: str, commit: commits.Commit, agent: str) -> Snapshot:
        return self._snapshots.get((branch, commit.id, agent), lambda: _read(self._store, branch, commit, agent))
