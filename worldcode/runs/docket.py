"""What happens between ticks: the world's own proposals are gated, it hears the verdicts, and approved patches land."""

from typing import Any

from ..history.writing import Writer
from ..patches import proposals
from ..patches.desk import Desk
from ..wire.files import tidy
from .scenario import Scenario


class Docket:
    def __init__(self, desk: Desk, scenario: Scenario) -> None:
        self.desk, self.scenario = desk, scenario
        self._statuses: dict[str, str] = {}
        self._read_up_to = 0
        self._standing: Any = None

    def _refresh(self) -> bool:
        """Read the decisions that are new, whoever made them."""
        new = self.desk.store.records(self.desk.branch, "decision", after=self._read_up_to)
        for record in new:
            self._statuses.pop(record.subject, None)  # so that patches land in the order of their approval
            self._statuses[record.subject], self._read_up_to = record.body["status"], record.number
        return bool(new)

    def with_status(self, status: str) -> list[str]:
        self._refresh()
        self._standing = None
        return [name for name, found in self._statuses.items() if found == status]

    def waiting_for_a_person(self) -> list[str]:
        pending = self.with_status("pending")
        if self.scenario.patches.approval != "world":
            return pending
        return [name for name in pending if self.desk.reasons_to_wait(self.desk.get(name))]

    def settle(self, writer: Writer) -> None:
        """Each pass does one thing, so that a run killed at any point resumes to the same history."""
        while self._refresh() or writer.standing is not self._standing:
            self._standing = writer.standing
            if not any(self._follow(writer, entry) for entry in writer.standing.get("proposals", [])):
                for name in [name for name, status in self._statuses.items() if status == "approved"][:1]:
                    self.desk.land(writer, self.desk.get(name))

    def _follow(self, writer: Writer, entry: dict[str, Any]) -> bool:
        """Bring the world's entry and the record into line. Says whether anything was done."""
        desk, name, told = self.desk, entry["id"], entry["status"]
        status = self._statuses.get(name)
        if told == "submitted" and status is None:
            assert writer.head is not None
            draft = proposals.draft(writer.head.id, tidy(entry["source"]), entry["why"], entry["author"])
            desk.submit(draft | {"id": name, "may_change": self.scenario.may_change(entry["author"])})
        elif told == "submitted" or (told in ("pending", "endorsed") and status in ("refused", "rejected")):
            from ..patches.gate import feedback

            proposal = desk.get(name)
            verdict = "pending" if status in proposals.OPEN else status
            text = proposal["decisions"][-1]["why"] if status == "rejected" else feedback(proposal)
            writer.commit(writer.engine.step([{"kind": "verdict", "proposal": name, "status": verdict, "text": text}]))
        elif self.scenario.patches.approval != "world" or status != "pending" or told not in ("endorsed", "declined"):
            return False
        elif told == "declined":
            proposals.decide(desk.store, desk.branch, name, "rejected", "world", entry["verdict"])
        elif desk.reasons_to_wait(desk.get(name)):
            return False
        else:
            proposals.decide(desk.store, desk.branch, name, "approved", "world", "the world's rules endorsed it")
        return True
