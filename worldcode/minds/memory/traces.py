"""What went on in an agent's mind, read back from commits and from the exchanges that were kept with them."""

from collections.abc import Iterable
from typing import cast

from worldcode_library import commits
from worldcode_library.store import Store

from ...history import reader, records, tick_records
from ...protocol.errors import UsageError
from ...protocol.side_records import Exchange
from ...protocol.traces import (
    CapsuleRow,
    MemoryRow,
    RecordedCall,
    TurnRow,
    TurnTrace,
    UnrecordedCall,
)
from ...text.readable import readable_memory
from ..models.budgets import spent_on
from ..replies import thinking
from .capsule import Capsule
from .memories import Memories, index_of
from .storage import MindStore


def _memories_of(mind_store: MindStore, agent: str) -> Memories:
    """The agent's memories. Raises UsageError if it has never had a hosted mind."""
    state, memories = mind_store.state(agent), mind_store.memories(agent)
    if not (state.trace or memories.ever):
        hint = "only an agent that a model or a person has played has one; worldcode story tells of any agent"
        raise UsageError(f"there is no record of the mind of {agent!r} here", hint)
    return memories


def memories(store: Store, commit_id: str, agent: str) -> list[MemoryRow]:
    """The agent's memories at a commit, oldest first."""
    remembered = _memories_of(MindStore(store).open(commits.read(store, commit_id).minds), agent)
    return [
        {
            "id": memory.id,
            "tick": memory.tick,
            "kind": memory.kind,
            "text": memory.text,
            "readable": readable_memory(memory.text),
            "importance": memory.importance,
            "place": memory.place,
            "evidence": list(memory.evidence),
            "retrieved": remembered.retrieved[index_of(memory.id)],
            "helped": remembered.helped[index_of(memory.id)],
        }
        for memory in remembered
    ]


def _capsule_row(capsule: Capsule) -> CapsuleRow:
    fields = {"id": capsule.id, **capsule.model_dump(mode="json", exclude={"plan", "expected", "check"})}
    row = cast(CapsuleRow, fields)
    row["plan"] = [[call.as_data() for call in step.calls] for step in capsule.plan]
    row["expected"] = list(map(str, capsule.expected))
    row["check"] = list(map(str, capsule.check))
    return row


def calls_of(
    store: Store, branch: str, commit_id: str, agent: str, turn: TurnTrace
) -> list[RecordedCall | UnrecordedCall]:
    """Each sending of each request that the turn names. A repository may have been handed on without them.

    `commit_id` is best one of the turn's own tick, as the way back from a later one must be searched.
    """
    prefix = tick_records.turn_prefix(turn["tick"], agent)
    stored = tick_records.leading_to(store, branch, commit_id, records.EXCHANGE, prefix)
    rows: list[RecordedCall | UnrecordedCall] = []
    for request, call in {call["request"]: call for call in turn.get("calls", ())}.items():
        sendings = [record.body for record in stored if record.subject.split("/")[2] == request]
        rows += [cast(RecordedCall, {**call, **sending}) for sending in sendings]
        if not sendings:
            rows.append(cast(UnrecordedCall, {**call, "request": None}))
    return rows


def thinking_in(exchanges: Iterable[Exchange]) -> str | None:
    """What a model thought as it chose or ruled, whether the server sent that beside the replies or in them."""
    choosing = [exchange for exchange in exchanges if exchange["purpose"] in ("plan", "rule")]
    thoughts = [exchange.get("thinking") or thinking.split(exchange["reply"]).thinking for exchange in choosing]
    return "\n\n".join(filter(None, thoughts)) or None


def trace(store: Store, branch: str, commit_id: str, agent: str, since: int) -> list[TurnRow]:
    """A row for each tick that the agent's mind took part in, oldest first."""
    mind_store = MindStore(store).open(commits.read(store, commit_id).minds)
    remembered = _memories_of(mind_store, agent)

    def text_of(memory_id: str) -> str:
        return remembered.ever[index_of(memory_id)].text

    rows: dict[int, TurnRow] = {}
    for commit in reader.walk(store, commit_id, since):
        state = mind_store.open(commit.minds).state(agent)
        turn = state.trace
        if turn.get("tick") != commit.tick or commit.tick in rows:
            continue
        calls = calls_of(store, branch, commit.id, agent, turn)
        recorded = [call for call in calls if call["request"] is not None]
        spent = spent_on(recorded)
        rows[commit.tick] = {
            "tick": commit.tick,
            "agent": agent,
            "commit": commit.id,
            "capsule": _capsule_row(state.capsule),
            "planned": turn.get("planned"),
            "reasoning": turn.get("reasoning"),
            "thinking": thinking_in(recorded),
            "tools": turn.get("tools", []),
            "step": turn.get("step"),
            "conclusion": turn.get("conclusion"),
            "reflection": turn.get("reflection"),
            "simulations": turn.get("simulations", []),
            "belief": turn.get("belief", []),
            "picks": turn.get("picks", []),
            "proposals": turn.get("proposals", []),
            "invalid": turn.get("invalid", []),
            "untestable": turn.get("untestable", []),
            "retrievals": [
                [{**memory, "text": text_of(memory["id"])} for memory in retrieval]
                for retrieval in turn.get("retrievals", ())
            ],
            "observed": text_of(turn["observed"]) if "observed" in turn else None,
            "divergences": list(map(text_of, turn.get("divergences", ()))),
            "calls": calls,
            "tokens": spent.tokens,
            "cost": spent.cost,
            "cached": spent.cached,
            "saved": spent.saved,
        }
    return list(rows.values())
