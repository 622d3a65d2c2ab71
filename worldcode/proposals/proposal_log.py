"""Proposals and the decisions on them. Both are only ever appended; a status is the last decision's."""

import getpass
from datetime import UTC, datetime
from typing import Any

from worldcode_library import commits, encoding
from worldcode_library.store import Store

from ..gate.reports import failed_stage
from ..history import records
from ..protocol.errors import UsageError

Proposal = dict[str, Any]
OPEN = ("pending", "approved")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def this_person() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return "unknown"


def draft(base: str, text: str, why: str, author: str | None, whole: bool = False, amend: bool = False) -> Proposal:
    """The id follows from the content alone, since the commit that applies the patch names it."""
    content = {"base": base, "text": text, "why": why, "author": author, "whole": whole, "amend": amend}
    return {"id": encoding.name("proposal", encoding.encode(content))[:12], **content, "file": "patch"}


def rebased(proposal: Proposal, base: str) -> Proposal:
    """The same draft, made on another commit."""
    content = (proposal[key] for key in ("text", "why", "author", "whole", "amend"))
    return draft(base, *content) | {"file": proposal["file"]}


def decide(store: Store, branch: str, proposal: str, status: str, by: str, why: str = "", **more: Any) -> None:
    decision = {"status": status, "by": by, "time": now(), "why": why, "head": store.head(branch), **more}
    store.append(branch, "decision", proposal, decision)


def keep(store: Store, branch: str, proposal: Proposal) -> None:
    """One that comes again is stored once."""
    if not records.read(store, branch, "proposal", proposal["id"]):
        store.append(branch, "proposal", proposal["id"], proposal | {"time": now()})


def file(store: Store, branch: str, proposal: Proposal, report: dict[str, Any]) -> None:
    with store.transaction(durable=True):
        keep(store, branch, proposal)
        judged(store, branch, proposal["id"], report)


def judged(store: Store, branch: str, proposal: str, report: dict[str, Any]) -> None:
    failed = failed_stage(report)
    with store.transaction(durable=True):
        status = "pending" if report["ok"] else "refused"
        decide(store, branch, proposal, status, "gate", failed.get("summary", "it passed every stage"), report=report)
        found = failed.get("counterexample")
        if found and failed["name"] == "search" and found["script"]["ticks"]:
            store.append(branch, "counterexample", "", {"start": found["start"], "script": found["script"]})


def _assembled(branch: str, proposal: Proposal, decisions: list[dict[str, Any]]) -> Proposal:
    reports = [decision["report"] for decision in decisions if "report" in decision]
    if not reports:
        raise records.malformed(branch, "decision")
    plain = [{key: value for key, value in decision.items() if key != "report"} for decision in decisions]
    return {
        "id": proposal["id"],
        "status": decisions[-1]["status"],
        "branch": branch,
        **proposal,
        **reports[-1],
        "decisions": plain,
    }


def load(store: Store, branch: str, proposal: str) -> Proposal | None:
    body = records.latest(store, branch, "proposal", proposal)
    return body and _assembled(
        branch, body, [found.body for found in records.read(store, branch, "decision", proposal)]
    )


def on_branch(store: Store, branch: str) -> list[Proposal]:
    decisions: dict[str, list[Any]] = {}
    for found in records.read(store, branch, "decision"):
        decisions.setdefault(found.subject, []).append(found.body)
    return [
        _assembled(branch, found.body, decisions.get(found.subject, []))
        for found in records.read(store, branch, "proposal")
    ]


def find(store: Store, branch: str, prefix: str) -> Proposal:
    def matching(name: str) -> list[str]:
        return [
            found.subject
            for found in records.read(store, name, "proposal")
            if prefix and found.subject.startswith(prefix.lower())
        ]

    found = matching(branch)
    if len(found) > 1:
        raise UsageError(f"{len(found)} proposals start with {prefix}", "give more of the id")
    proposal = load(store, branch, found[0]) if found else None
    if proposal is None:
        elsewhere = [name for name in store.branches() if matching(name)]
        hint = (
            f"it is on the branch {elsewhere[0]}: add --branch {elsewhere[0]}" if elsewhere else "see worldcode review"
        )
        raise UsageError(f"there is no proposal {prefix!r} on the branch {branch}", hint)
    return proposal


def inherit(store: Store, parent: str, fork: str, at: str) -> None:
    """Give a fork what its parent branch knew at the commit `at`. An approval that had not landed is not passed on."""
    known: set[str] = set()
    for found in records.read(store, parent, "decision"):
        if found.body["status"] != "approved" and commits.descends(store, at, found.body["head"]):
            if found.subject not in known:
                known.add(found.subject)
                store.append(fork, "proposal", found.subject, records.latest(store, parent, "proposal", found.subject))
            store.append(fork, "decision", found.subject, found.body)
    for found in records.read(store, parent, "counterexample"):
        store.append(fork, "counterexample", "", found.body)
