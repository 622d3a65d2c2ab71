"""Side records that belong to a tick: exchanges with models, and flags. A fork's past lies on its parents' records."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Record, Store

EXCHANGE, FLAG = "exchange", "flag"


def turn_prefix(tick: int, agent: str) -> str:
    """How the subject of each of an agent's exchanges in one tick begins."""
    return f"{tick}/{sha256(agent.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}/"


def forebears(store: Store, branch: str, tick: int) -> Iterator[tuple[str, int]]:
    """`branch`, then those that it was forked from, each with the last of its ticks that leads up to `tick`."""
    seen = set()
    while branch not in seen:
        seen.add(branch)
        yield branch, tick
        fork = store.latest(branch, "fork")
        if fork is not None:
            branch, tick = fork["from"], min(tick, commits.link(store, fork["at"]).tick)


def leading_to(store: Store, branch: str, name: str, topic: str, prefix: str = "") -> list[Record]:
    """The records of the ticks up to the commit `name`, in order of tick. Each names a commit in its past."""
    found = [
        record
        for holder, last in forebears(store, branch, commits.link(store, name).tick)
        for record in store.under(holder, topic, prefix)
        if record.body["tick"] <= last
    ]
    past = {at for at in {r.body["commit"] for r in found} if store.has(at) and commits.descends(store, name, at)}
    distinct = {record.subject: record for record in found if record.body["commit"] in past}
    return sorted(distinct.values(), key=lambda r: (r.body["tick"], r.body["agent"] or "", r.number))


def exchanges(store: Store, branch: str, name: str) -> list[dict[str, Any]]:
    return [record.body for record in leading_to(store, branch, name, EXCHANGE)]


def raise_flag(store: Store, branch: str, commit: commits.Commit, flag: dict[str, Any]) -> dict[str, Any]:
    """`flag` has a `kind`, a `text`, and an `agent` or None."""
    name = sha256(repr((commit.id, flag["kind"], flag["agent"], flag["text"])).encode()).hexdigest()[:12]
    raised = {"id": name, "tick": commit.tick, "commit": commit.id, **flag}
    store.append(branch, FLAG, name, raised)
    return raised


def flags(store: Store, branch: str, name: str) -> list[dict[str, Any]]:
    return [record.body for record in leading_to(store, branch, name, FLAG)]
