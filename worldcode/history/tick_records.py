"""The side records that belong to ticks: exchanges with models, and flags."""

from hashlib import sha256

from worldcode_library import commits, encoding, tick_records
from worldcode_library.store import Store

from ..protocol.side_records import Exchange, Flag, NewFlag
from .records import EXCHANGE, FLAG, Body, SideRecord, Topic


def leading_to(store: Store, branch: str, name: str, topic: Topic[Body], prefix: str = "") -> list[SideRecord[Body]]:
    """The records of the ticks up to the commit `name`, whose subjects start with `prefix`."""
    return topic.checked(tick_records.leading_to(store, branch, name, topic.name, prefix))


def turn_prefix(tick: int, agent: str) -> str:
    """How the subject of each of an agent's exchanges in one tick begins."""
    return f"{tick}/{sha256(agent.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}/"


def exchanges(store: Store, branch: str, name: str) -> list[Exchange]:
    """Every call to a model in the history up to the commit `name`."""
    return [record.body for record in leading_to(store, branch, name, EXCHANGE)]


def raise_flag(store: Store, branch: str, commit: commits.Commit, flag: NewFlag) -> Flag:
    """Store a flag at `commit`. Its id follows from its content, so it is the same on every branch."""
    name = encoding.name("flag", encoding.encode([commit.id, flag["kind"], flag["agent"], flag["text"]]))[:12]
    raised: Flag = {"id": name, "tick": commit.tick, "commit": commit.id, **flag}
    FLAG.append(store, branch, name, raised)
    return raised


def flags(store: Store, branch: str, name: str) -> list[Flag]:
    """Every flag in the history up to the commit `name`."""
    return [record.body for record in leading_to(store, branch, name, FLAG)]
