"""What side records say of a history: who wrote, approved and ruled, and which ticks stopped."""

from typing import Any

from worldcode_library import commits
from worldcode_library.store import Record, Store

from ..history import records
from ..proposals import proposal_log


class Papers:
    """A fork's past lies on the records of the branches that it came from, so those are read too, nearest first."""

    def __init__(self, store: Store, branch: str, past: set[str]) -> None:
        self._store, self._past, self._branches = store, past, [branch]
        while (fork := records.latest(store, self._branches[-1], "fork")) and fork["from"] not in self._branches:
            self._branches.append(fork["from"])

    def _records(self, topic: str, subject: str | None = None) -> list[Record]:
        """The last is the one that counts."""
        every = (records.read(self._store, name, topic, subject) for name in reversed(self._branches))
        return [found for own in every for found in own]

    def signatures(self, proposal: str) -> dict[str, Any]:
        """`by` is the person who handed the patch in. `approval` is "person", "auto" or "world"."""
        decisions = [found.body for found in self._records("decision", proposal) if found.body["head"] in self._past]
        approval = next((found for found in reversed(decisions) if found["status"] == "approved"), None)
        return {
            "by": next((found.body.get("by") for found in reversed(self._records("proposal", proposal))), None),
            "approver": approval and approval["by"],
            "approval": approval and ("person" if approval.get("person") else approval["by"]),
        }

    def unlanded(self, landed: set[str]) -> list[dict[str, Any]]:
        """The other proposals, each as it stood at the end of this history."""
        rows = []
        for found in proposal_log.on_branch(self._store, self._branches[0]):
            decisions = [decision for decision in found["decisions"] if decision["head"] in self._past]
            if decisions and found["id"] not in landed:
                last = decisions[-1]
                told = {"proposal": found["id"], "author": found["author"], "by": found.get("by"), "why": found["why"]}
                verdict = {"status": last["status"], "decided_by": last["by"], "reason": last["why"]}
                rows.append({"tick": commits.link(self._store, last["head"]).tick, **told, **verdict})
        return rows

    def judges(self) -> dict[tuple[int, str], str]:
        """The person who ruled, by tick and agent."""
        rows: dict[tuple[int, str], str] = {}
        for branch in reversed(self._branches):
            people = {found.subject: found.body["by"] for found in records.read(self._store, branch, "ruling")}
            asked = [attempt for found in records.read(self._store, branch, "attempt") for attempt in found.body]
            rows |= {(found["tick"], found["agent"]): people[found["id"]] for found in asked if found["id"] in people}
        return rows

    def stopped(self) -> list[dict[str, Any]]:
        rows: dict[str, dict[str, Any]] = {}
        for found in self._records("stopped"):
            if (head := found.body["head"]) in self._past:
                tick = commits.link(self._store, head).tick + 1
                row = {"tick": tick, "branch": found.branch, "problem": found.body["problem"]}
                rows.setdefault(repr(row), row | {"times": 0})["times"] += 1
        return sorted(rows.values(), key=lambda row: row["tick"])
