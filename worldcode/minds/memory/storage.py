"""What hosted minds keep in each commit's minds tree, under a key for each agent."""

import json
from itertools import takewhile
from typing import Any

from pydantic import ValidationError

from worldcode_library import chains, encoding, trees
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ...protocol.errors import UsageError
from .capsule import Capsule, Frozen
from .memories import Memories, holds

_GOAL = {"objective", "success", "constraints", "evidence"}  # stored apart from the rest, as they seldom change
_PLANTED = 8  # the importance of a memory that a person adds


class Streak(Frozen):
    """One way in which things have gone otherwise than expected."""

    times: int = 0
    last: int = 0  # the tick of the latest
    memories: tuple[str, ...] = ()  # the latest few
    reflected: int | None = None  # the tick at which it last prompted a reflection


class Transition(Frozen):
    """One tick as the agent lived it, in the form that `worldcode record` writes."""

    tick: int
    observation: Any
    action: list[dict[str, Any]]
    next_observation: Any
    refused: bool = False

    def leads_to(self, tick: int, observation: Any) -> bool:
        return self.tick + 1 == tick and self.next_observation == observation


class State(Frozen):
    capsule: Capsule = Capsule()
    planned: int = 0  # the tick of the last plan
    replan: str | None = None  # why the next tick must plan
    consulted: tuple[str, ...] = ()  # the memories that the plan drew on
    known: int = 0  # how many memories there were then; later ones are news
    pondered: int = 0  # the same, for the last reflection
    weight: int = 0  # the summed importance of the memories since
    heard: tuple[int, int] = (-1, 0)  # the last tick observed, and how many of its events
    last_view: str = ""  # the fingerprint of the view after its last turn
    offered: tuple[str, ...] = ()  # the actions that were on offer in its last turn
    streaks: dict[str, Streak] = {}
    verdicts: dict[str, str] = {}  # the last known status of each of its proposals
    trace: dict[str, Any] = {}  # of the last turn
    program: str = ""  # its learned belief; stored apart, as it seldom changes
    transitions: tuple[Transition, ...] = ()  # the latest, by which a patch to that is judged
    repaired: int | None = None  # the tick at which it was last asked for one


def _mentions(data: Any, words: str) -> bool:
    return holds(json.dumps(data, ensure_ascii=False), words)


def _without(capsule: Capsule, names: set[str], words: str) -> Capsule:
    """So that what is forgotten does not come back by way of a plan, or a conclusion that is not yet stored."""
    changes: dict[str, Any] = {"cited": tuple(name for name in capsule.cited if name not in names)}
    plan, conclusion = capsule.plan, capsule.conclusion
    if words not in names:
        plan = tuple(takewhile(lambda step: not any(_mentions(call.args, words) for call in step.calls), plan))
    if plan != capsule.plan:
        changes |= {"plan": plan, "expected": (), "conclusion": None}
    elif conclusion and (names.intersection(conclusion.evidence) or holds(conclusion.text, words)):
        changes |= {"conclusion": None}
    return capsule.model_copy(update=changes)


class MindStore:
    """Reads and writes minds. Memories stay loaded from tick to tick, with their index."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.root: str | None = None
        self._links: dict[str, Any] = {}
        self._loaded: dict[str, tuple[str | None, Memories]] = {}

    def open(self, root: str | None) -> "MindStore":
        """Read the minds of one commit from now on."""
        if root != self.root:
            self.root, self._links = root, {}
        return self

    def advance(self, root: str | None, changes: dict[str, Any]) -> None:
        """As `open`, for the commit that has just stored `changes`."""
        self.root = root
        self._links |= {key: trees.linked(value) for key, value in changes.items()}

    def _link(self, key: str) -> str | None:
        if key not in self._links:
            self._links[key] = trees.linked(trees.get(self.store, self.root, key))
        name: str | None = self._links[key]
        return name

    def _read(self, key: str) -> Any:
        name = self._link(key)
        return {} if name is None else self.store.get_json(name)

    def _write(self, key: str, value: Any) -> dict[str, Any]:
        body = encoding.encode(value)
        is_same = encoding.name("mind", body) == self._link(key) if self._link(key) else not value
        return {} if is_same else {key: trees.link(self.store.put("mind", body))}

    def own(self, agent: str) -> dict[str, Any]:
        """The memory of a user's class."""
        return dict(self._read(f"class/{agent}"))

    def keep_own(self, agent: str, memory: dict[str, Any]) -> dict[str, Any]:
        return self._write(f"class/{agent}", memory)

    def state(self, agent: str) -> State:
        try:
            kept = self._read(f"mind/{agent}") | self._read(f"belief/{agent}")
            return State.model_validate(kept | {"capsule": kept.get("capsule", {}) | self._read(f"goal/{agent}")})
        except (ValidationError, TypeError, AttributeError):
            raise Damaged(f"the mind of {json.dumps(agent)} is malformed") from None

    def memories(self, agent: str) -> Memories:
        chain = self._link(f"memory/{agent}")
        loaded = self._loaded.get(agent)
        if loaded is None or loaded[0] != chain or loaded[1].unsaved:  # what is unsaved is of a tick that failed
            try:
                loaded = self._loaded[agent] = chain, Memories(chains.read(self.store, chain))
            except (ValueError, TypeError, LookupError):
                raise Damaged(f"the memories of {json.dumps(agent)} are malformed") from None
        return loaded[1]

    def keep_memories(self, agent: str, memories: Memories) -> dict[str, Any]:
        if not memories.unsaved:
            return {}
        chain = chains.extend(self.store, self._link(f"memory/{agent}"), memories.unsaved)
        memories.unsaved, self._loaded[agent] = [], (chain, memories)
        return {f"memory/{agent}": trees.link(chain)}

    def keep(self, agent: str, state: State, memories: Memories) -> dict[str, Any]:
        """Store what changed, and give the changes to the tree."""
        goal = state.capsule.model_dump(mode="json", include=_GOAL, exclude_defaults=True)
        rest = state.model_dump(mode="json", exclude={"capsule": _GOAL, "program": True}, exclude_defaults=True)
        changes = self._write(f"goal/{agent}", goal) | self._write(f"mind/{agent}", rest)
        changes |= self._write(f"belief/{agent}", state.model_dump(include={"program"}, exclude_defaults=True))
        return changes | self.keep_memories(agent, memories)

    def intervene(self, given: dict[str, Any], tick: int) -> dict[str, Any]:
        """The changes to the tree that a between-tick input makes."""
        if given["kind"] != "memory":
            return {}
        agent = given["agent"]
        state, memories = self.state(agent), self.memories(agent)
        if "forget" in given:
            found = memories.matching(given["forget"])
            if not found:
                raise UsageError(f"{agent} has no memory of {given['forget']!r}", f"see worldcode memories {agent}")
            memories.change("forget", *(memory.id for memory in found))
            capsule = _without(state.capsule, {memory.id for memory in found}, given["forget"])
            lived = [one for one in state.transitions if not _mentions(one.model_dump(), given["forget"])]
            state = state.model_copy(update={"capsule": capsule, "transitions": tuple(lived)})
        if "remember" in given:
            memories.add(tick, "observation", given["remember"], _PLANTED)
        return self.keep(agent, state, memories)
