"""What went on in an agent's mind, read back from commits and from the exchanges that were kept with them."""

from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ...history import reader, tick_records
from ...protocol.errors import UsageError
from ..models.budgets import spent_on
from .memories import Memories, index_of
from .storage import MindStore, State

_LISTS = ("simulations", "belief", "picks", "proposals", "invalid", "untestable")


def _require_mind(agent: str, state: State, memories: Memories) -> None:
    if not (state.trace or memories.ever):
        hint = "only an agent that a model or a person has played has one; check its name, and the ref"
        raise UsageError(f"there is no record of the mind of {agent!r} here", hint)


def _rows(memories: Memories) -> list[dict[str, Any]]:
    return [
        {
            **memory._asdict(),
            "evidence": list(memory.evidence),
            "retrieved": memories.retrieved[at],
            "helped": memories.helped[at],
        }
        for memory in memories
        for at in [index_of(memory.id)]
    ]


def memories(store: Store, name: str, agent: str) -> list[dict[str, Any]]:
    mind_store = MindStore(store).open(commits.read(store, name).minds)
    _require_mind(agent, mind_store.state(agent), mind_store.memories(agent))
    return _rows(mind_store.memories(agent))


def _capsule(state: State) -> dict[str, Any]:
    capsule = state.capsule
    return {
        "id": capsule.id,
        **capsule.model_dump(mode="json", exclude={"plan", "expected", "check"}),
        "plan": [[call.as_data() for call in step.calls] for step in capsule.plan],
        "expected": list(map(str, capsule.expected)),
        "check": list(map(str, capsule.check)),
    }


def _calls(store: Store, branch: str, name: str, agent: str, turn: dict[str, Any]) -> list[dict[str, Any]]:
    """Each sending of each request that the turn names. A repository may have been handed on without them."""
    records = tick_records.leading_to(
        store, branch, name, tick_records.EXCHANGE, tick_records.turn_prefix(turn["tick"], agent)
    )
    return [
        call | sending
        for call in {call["request"]: call for call in turn.get("calls", ())}.values()
        for sending in [record.body for record in records if record.subject.split("/")[2] == call["request"]]
        or [{"request": None}]
    ]


def trace(store: Store, branch: str, name: str, agent: str, since: int) -> list[dict[str, Any]]:
    """A row for each tick that the agent's mind took part in, oldest first."""
    mind_store = MindStore(store).open(commits.read(store, name).minds)
    known = mind_store.memories(agent)
    _require_mind(agent, mind_store.state(agent), known)
    rows: dict[int, dict[str, Any]] = {}
    for commit in reader.walk(store, name, since):
        state = mind_store.open(commit.minds).state(agent)
        if state.trace.get("tick") == commit.tick and commit.tick not in rows:
            turn, calls = state.trace, _calls(store, branch, name, agent, state.trace)
            spent = spent_on(call for call in calls if call["request"] and call["seconds"] is not None)
            rows[commit.tick] = {
                **{"tick": commit.tick, "agent": agent, "commit": commit.id, "capsule": _capsule(state)},
                **{key: turn.get(key) for key in ("planned", "step", "conclusion", "reflection")},
                **{key: turn.get(key, []) for key in _LISTS},
                "retrievals": [
                    [found | {"text": known.ever[index_of(found["id"])].text} for found in retrieval]
                    for retrieval in turn.get("retrievals", ())
                ],
                "observed": turn.get("observed") and known.ever[index_of(turn["observed"])].text,
                "divergences": [known.ever[index_of(found)].text for found in turn.get("divergences", ())],
                **{"calls": calls, "tokens": spent.tokens, "cost": spent.cost},
            }
    return list(rows.values())
