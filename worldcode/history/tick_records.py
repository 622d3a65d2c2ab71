"""The exchanges with models, and the flags, that led up to a commit."""

from hashlib import sha256
from typing import Any

from worldcode_library import commits, encoding, tick_records
from worldcode_library.store import Record, Store
from worldcode_library.tick_records import EXCHANGE as EXCHANGE
from worldcode_library.tick_records import FLAG

from . import records


def leading_to(store: Store, branch: str, name: str, topic: str, prefix: str = "") -> list[Record]:
    return records.checked(tick_records.leading_to(store, branch, name, topic, prefix))


def turn_prefix(tick: int, agent: str) -> str:
    """How the subject of each of an agent's exchanges in one tick begins."""
    return f"{tick}/{sha256(agent.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}/"


def exchanges(store: Store, branch: str, name: str) -> list[dict[str, Any]]:
    return [record.body for record in leading_to(store, branch, name, EXCHANGE)]


def raise_flag(store: Store, branch: str, commit: commits.Commit, flag: dict[str, Any]) -> dict[str, Any]:
    """`flag` has a `kind`, a `text`, and an `agent` or None."""
    name = encoding.name("flag", encoding.encode([commit.id, flag["kind"], flag["agent"], flag["text"]]))[:12]
    raised = {"id": name, "tick": commit.tick, "commit": commit.id, **flag}
    store.append(branch, FLAG, name, raised)
    return raised


def flags(store: Store, branch: str, name: str) -> list[dict[str, Any]]:
    return [record.body for record in leading_to(store, branch, name, FLAG)]
