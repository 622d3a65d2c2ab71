"""What happens between ticks: the world's own proposals are gated, it hears the verdicts, and approved patches land."""

from worldcode_library.commits import Commit

from ..engine.worker import Worker
from ..history import reader, records, refs
from ..history.writer import RunWriter, Writer, check_out
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.inputs import Verdict
from ..protocol.steps import ProposalEntry
from ..scenario.scenario_file import Scenario
from ..text.files import tidy


def _is_early(proposal: proposal_log.Proposal, writer: Writer) -> bool:
    """Whether a mind made it in a tick that was then frozen, and no person has ruled on it. It waits for that tick."""
    assert writer.head is not None
    return proposal.get("in_tick", 0) > writer.head.tick and not proposal["decisions"][-1].get("person")


class ProposalQueue:
    """Follows a branch's proposals, and does for each what is due.

    A proposal is known in two places: the side records have its decisions, and the world's standing has an entry for
    each that the world knows of. `settle` brings the two into line.
    """

    def __init__(self, workflow: ProposalWorkflow, scenario: Scenario) -> None:
        self._workflow = workflow
        self._scenario = scenario
        self._statuses: dict[str, str] = {}  # by id, in the order of their latest decisions
        self._read_up_to = 0  # the number of the newest decision that has been read
        self._settled_standing: object = None  # the writer's `standing` at the last pass, compared by identity
        self._put_off_at: Commit | None = None  # the head at which an approved proposal had to wait for its tick
        self._left_to_a_person: set[str] = set()  # so not worth reading again at each tick
        self._debated: set[str] = set()  # those that the world has yet to endorse or decline

    def _read_new_decisions(self) -> bool:
        """Read the decisions that are new, whoever made them. Says whether there were any."""
        decisions = records.DECISION.read(self._workflow.store, self._workflow.branch, after=self._read_up_to)
        for record in decisions:
            self._statuses.pop(record.subject, None)  # so that patches land in the order of their approval
            self._statuses[record.subject] = record.body["status"]
            self._read_up_to = record.number
        return bool(decisions)

    def _known_with_status(self, status: str) -> list[str]:
        return [name for name, latest in self._statuses.items() if latest == status]

    def with_status(self, status: str) -> list[str]:
        """The ids of the proposals that have this status now."""
        self._read_new_decisions()
        self._settled_standing = None  # what was just read is no longer new, so `settle` must be made to look
        return self._known_with_status(status)

    def waiting_for_a_person(self, writer: Writer) -> list[str]:
        """The ids of the pending proposals that neither a later tick nor the world's own vote will decide."""
        pending = [name for name in self.with_status("pending") if not _is_early(self._workflow.get(name), writer)]
        if self._scenario.patches.approval != "world":
            return pending
        return [name for name in pending if name not in self._debated]

    def settle(self, writer: RunWriter) -> None:
        """Do all that is due. Each pass does one thing, so a run killed at any point resumes to the same history."""
        while (
            self._read_new_decisions()
            or writer.standing is not self._settled_standing
            or self._put_off_at not in (None, writer.head)
        ):
            self._put_off_at = None
            self._settled_standing = writer.standing
            entries = writer.standing.get("proposals", [])
            self._debated = {entry["id"] for entry in entries if entry["status"] == "pending" and "hidden" not in entry}
            if not any(self._reconcile(writer, entry) for entry in entries):
                self._land_next(writer)

    def _land_next(self, writer: RunWriter) -> None:
        """Land the proposal that was approved first, of those that need not wait for their tick."""
        approved = self._known_with_status("approved")
        ready = (proposal for proposal in map(self._workflow.get, approved) if not _is_early(proposal, writer))
        if proposal := next(ready, None):
            writer.make_room()  # for the gate
            self._workflow.land(writer, proposal)
        elif approved:
            self._put_off_at = writer.head

    def _reconcile(self, writer: RunWriter, entry: ProposalEntry) -> bool:
        """Bring the world's entry and the record into line. Says whether anything was done."""
        in_world = entry["status"]
        on_record = self._statuses.get(entry["id"])
        if in_world == "submitted" and on_record is None:
            self._submit(writer, entry)
            return True
        if in_world == "submitted" or (in_world in ("pending", "endorsed") and on_record in ("refused", "rejected")):
            self._tell_the_world(writer, entry)
            return True
        return on_record == "pending" and self._decide(writer, entry)

    def _submit(self, writer: RunWriter, entry: ProposalEntry) -> None:
        assert writer.head is not None
        draft = proposal_log.draft(writer.head.id, tidy(entry["source"]), entry["why"], entry["author"])
        may_change = self._may_change(writer, entry)
        writer.make_room()  # for the gate
        self._workflow.submit(draft | {"id": entry["id"], "may_change": may_change})

    def _may_change(self, writer: Writer, entry: ProposalEntry) -> list[str] | None:
        """The limits of the mind that chose to propose. The tick itself may have handed its agent to another."""
        if len(self._scenario.possible_minds(entry["author"])) == 1:
            return self._scenario.may_change(entry["author"], writer.engine)
        assert writer.head is not None
        before = refs.at_tick(writer.store, writer.head.id, entry["tick"] - 1)
        with Worker(self._workflow.rules.allowance) as worker:
            return self._scenario.may_change(entry["author"], check_out(writer.store, worker, before))

    def _tell_the_world(self, writer: Writer, entry: ProposalEntry) -> None:
        """Commit a verdict that brings the world's entry up to date with the record."""
        from ..proposals.notices import PublicReport  # libcst is slow to import

        workflow = self._workflow
        proposal = workflow.get(entry["id"])
        status = proposal["status"]
        is_endorsed = entry["status"] == "endorsed"
        if status in proposal_log.OPEN:
            status = "endorsed" if is_endorsed else "pending"
        verdict: Verdict = {"kind": "verdict", "proposal": proposal["id"], "status": status, "text": ""}
        if status == "rejected":
            verdict["text"] = proposal["decisions"][-1]["why"]
        else:
            reasons = workflow.reasons_to_wait(proposal)
            waits = workflow.rules.leaves_to_a_person(reasons, is_endorsed)
            before = reader.source_at(workflow.store, proposal["gated_at"])
            public = PublicReport(proposal, entry["source"], before, workflow.rules)
            verdict["text"] = public.verdict(waits)
            if "hidden" not in entry and (notice := public.notice(reasons, waits)):
                verdict["notice"] = notice
        writer.commit(writer.engine.step([verdict]))

    def _decide(self, writer: Writer, entry: ProposalEntry) -> bool:
        """Approve or reject a pending proposal, or tell the world that only a person can. Says whether it did."""
        workflow = self._workflow
        name = entry["id"]
        approval = self._scenario.patches.approval
        if approval == "world" and entry["status"] == "declined":
            proposal_log.decide(workflow.store, workflow.branch, name, "rejected", "world", entry["verdict"])
            return True
        if name in self._left_to_a_person:
            return False
        if approval == "world" and entry["status"] == "endorsed":
            why = "the world's rules endorsed it"
        elif approval == "auto":  # a fork inherits the proposal, but not its parent's approval
            why = "the scenario approves what passes"
        else:
            return False
        if workflow.approve_unless_it_waits(workflow.get(name), approval, why):
            return True
        self._left_to_a_person.add(name)
        is_told = "hidden" in entry or "obstacle" in entry.get("notice", {})
        if is_told or entry["status"] == "declined" or workflow.get(name)["status"] != "pending":
            return False
        self._tell_the_world(writer, entry)
        return True
