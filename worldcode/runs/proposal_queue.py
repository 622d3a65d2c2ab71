"""What happens between ticks: the world's own proposals are gated, it hears the verdicts, and approved patches land."""

from typing import Any

from worldcode_library.commits import Commit

from ..gate.reports import feedback
from ..history import records
from ..history.writer import Writer
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.inputs import Verdict
from ..scenario.scenario_file import Scenario
from ..text.files import tidy


def _is_early(proposal: proposal_log.Proposal, writer: Writer) -> bool:
    """Whether a mind made it in a tick that was then frozen, and no person has ruled on it. It waits for that tick."""
    assert writer.head is not None
    return proposal.get("in_tick", 0) > writer.head.tick and not proposal["decisions"][-1].get("person")


class Docket:
    def __init__(self, workflow: ProposalWorkflow, scenario: Scenario) -> None:
        self.workflow, self.scenario = workflow, scenario
        self._statuses: dict[str, str] = {}
        self._read_up_to = 0
        self._standing: Any = None
        self._put_off: Commit | None = None  # the head at which an approved proposal had to wait for its tick
        self._waiting: set[str] = set()  # for a person, so not worth reading again at each tick
        self._debated: set[str] = set()  # those that the world has yet to endorse or decline

    def _refresh(self) -> bool:
        """Read the decisions that are new, whoever made them."""
        new = records.read(self.workflow.store, self.workflow.branch, "decision", after=self._read_up_to)
        for record in new:
            self._statuses.pop(record.subject, None)  # so that patches land in the order of their approval
            self._statuses[record.subject], self._read_up_to = record.body["status"], record.number
        return bool(new)

    def with_status(self, status: str) -> list[str]:
        self._refresh()
        self._standing = None
        return [name for name, found in self._statuses.items() if found == status]

    def waiting_for_a_person(self, writer: Writer) -> list[str]:
        pending = [name for name in self.with_status("pending") if not _is_early(self.workflow.get(name), writer)]
        if self.scenario.patches.approval != "world":
            return pending
        return [name for name in pending if name not in self._debated]

    def settle(self, writer: Writer) -> None:
        """Each pass does one thing, so that a run killed at any point resumes to the same history."""
        while self._refresh() or writer.standing is not self._standing or self._put_off not in (None, writer.head):
            self._put_off = None
            self._standing = writer.standing
            entries = writer.standing.get("proposals", [])
            self._debated = {entry["id"] for entry in entries if entry["status"] == "pending" and "hidden" not in entry}
            if not any(self._follow(writer, entry) for entry in entries):
                approved = [name for name, status in self._statuses.items() if status == "approved"]
                ready = (found for found in map(self.workflow.get, approved) if not _is_early(found, writer))
                if proposal := next(ready, None):
                    self.workflow.land(writer, proposal)
                elif approved:
                    self._put_off = writer.head

    def _follow(self, writer: Writer, entry: dict[str, Any]) -> bool:
        """Bring the world's entry and the record into line. Says whether anything was done."""
        told, status = entry["status"], self._statuses.get(entry["id"])
        if told == "submitted" and status is None:
            self._submit(writer, entry)
        elif told == "submitted" or (told in ("pending", "endorsed") and status in ("refused", "rejected")):
            self._tell(writer, self.workflow.get(entry["id"]))
        else:
            return status == "pending" and self._decide(entry)
        return True

    def _submit(self, writer: Writer, entry: dict[str, Any]) -> None:
        assert writer.head is not None
        draft = proposal_log.draft(writer.head.id, tidy(entry["source"]), entry["why"], entry["author"])
        self.workflow.submit(draft | {"id": entry["id"], "may_change": self.scenario.may_change(entry["author"])})

    def _tell(self, writer: Writer, proposal: proposal_log.Proposal) -> None:
        status = "pending" if proposal["status"] in proposal_log.OPEN else proposal["status"]
        text = proposal["decisions"][-1]["why"] if status == "rejected" else feedback(proposal)
        verdict: Verdict = {"kind": "verdict", "proposal": proposal["id"], "status": status, "text": text}
        writer.commit(writer.engine.step([verdict]))

    def _decide(self, entry: dict[str, Any]) -> bool:
        workflow, name, approval = self.workflow, entry["id"], self.scenario.patches.approval
        if approval == "world" and entry["status"] == "declined":
            proposal_log.decide(workflow.store, workflow.branch, name, "rejected", "world", entry["verdict"])
            return True
        if name in self._waiting:
            return False
        if approval == "world" and entry["status"] == "endorsed":
            approved = workflow.approve_unless_it_waits(workflow.get(name), "world", "the world's rules endorsed it")
        elif approval == "auto":  # a fork inherits the proposal, but not its parent's approval
            approved = workflow.approve_unless_it_waits(workflow.get(name), "auto", "the scenario approves what passes")
        else:
            return False
        if not approved:
            self._waiting.add(name)
        return approved
