"""Side records that belong to a tick. A fork's past lies on the records of the branches that it came from."""

from collections.abc import Iterator

from . import commits, encoding
from .errors import Damaged
from .store import Record, Store

TOPICS = EXCHANGE, FLAG = "exchange", "flag"


def _forebears(store: Store, branch: str, tick: int) -> Iterator[tuple[str, int]]:
    """`branch`, then those that it was forked from, each with the last of its ticks that leads up to `tick`."""
    seen = set()
    while branch not in seen:
        seen.add(branch)
        yield branch, tick
        fork = store.latest(branch, "fork")
        if fork is not None:
            if not (isinstance(fork, dict) and isinstance(fork.get("from"), str) and encoding.is_name(fork.get("at"))):
                raise Damaged(f"the origin of the branch {branch} is malformed")
            if store.has(fork["at"]):  # else a namesake of the parent was forked from a history that is not here
                branch, tick = fork["from"], min(tick, commits.link(store, fork["at"]).tick)


def _tick_of(record: Record) -> int:
    """The tick that a record belongs to. Raises Damaged if its body is malformed."""
    body = record.body if isinstance(record.body, dict) else {}
    tick = body.get("tick")
    if (
        type(tick) is not int
        or not encoding.is_name(body.get("commit"))
        or not isinstance(body.get("agent", 0), str | None)
    ):
        raise Damaged(f"a side record of the branch {record.branch} is malformed")
    return tick


def leading_to(store: Store, branch: str, name: str, topic: str, prefix: str = "") -> list[Record]:
    """The records of the ticks up to the commit `name`, in order of tick. Each names a commit in its past."""
    candidates = [
        record
        for holder, last in _forebears(store, branch, commits.link(store, name).tick)
        for record in store.records_with_prefix(holder, topic, prefix)
        if _tick_of(record) <= last
    ]
    named = {record.body["commit"] for record in candidates}
    past = {commit for commit in named if store.has(commit) and commits.descends(store, name, commit)}
    distinct = {record.subject: record for record in candidates if record.body["commit"] in past}
    return sorted(distinct.values(), key=lambda r: (r.body["tick"], r.body["agent"] or "", r.number))
