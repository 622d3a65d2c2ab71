"""Takes proposals through the gate and into a branch."""

from dataclasses import dataclass, field
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.programs import assemble, with_limits
from ..engine.worker import Allowance, Worker
from ..gate.reports import failed_stage, patch_input
from ..history import reader, records, refs
from ..history.writer import Writer, position
from ..protocol.errors import HistoryError, Problem, UsageError
from ..protocol.inputs import WORLD
from ..protocol.requests.gate import Script
from ..protocol.steps import Position
from . import proposal_log
from .proposal_log import Proposal

_RETRIED = 50  # the latest counterexamples, so that the gate does not slow down for ever


@dataclass
class PatchRules:
    """What a scenario says about patches."""

    approval: str = "human"
    waive: list[str] = field(default_factory=list)
    effort: float = 1
    minds: list[Any] = field(default_factory=list)
    allowance: Allowance = field(default_factory=Allowance)


class ProposalWorkflow:
    def __init__(self, store: Store, branch: str, rules: PatchRules) -> None:
        self.store, self.branch, self.rules = store, branch, rules
        self._last_judged: tuple[str, dict[str, Any]] | None = None

    def judge(
        self,
        proposal: Proposal,
        head: str,
        effort: float | None = None,
        for_fork: bool = False,
        limits: dict[str, int] | None = None,
    ) -> dict[str, Any]:
        """The gate's report on `proposal` at `head`, rebased if the program has changed since it was made.

        `limits` are those that a fork changes before the patch lands.
        """
        with Worker(self.rules.allowance) as worker:
            from ..gate.stages import (  # libcst and Hypothesis are slow to import; the worker starts meanwhile
                Case,
                Gate,
            )

            store, at = self.store, position(self.store, head)
            case = Case(
                base=with_limits(reader.program_at(store, head), limits or {}),
                seed=at["standing"]["seed"],
                params=at["standing"]["params"],
                text=proposal["text"],
                origin=proposal.get("origin") or reader.program_at(store, proposal["base"])["modules"][WORLD],
                file=proposal["file"],
                whole=proposal["whole"],
                amend=proposal["amend"],
                may_change=proposal.get("may_change"),
                position=at,
                minds=self.rules.minds,
                counterexamples=[found.body for found in records.read(store, self.branch, "counterexample")][
                    -_RETRIED:
                ],
                stopped=None if for_fork else self._stopped_script(at),
                effort=effort or self.rules.effort,
            )
            report = Gate(worker, case).run() | {"gated_at": head}
        self._last_judged = proposal["id"], report
        return report

    def _report_at(self, proposal: Proposal, head: str) -> dict[str, Any]:
        """A stored report is never relied on, as the repository may have come from someone else."""
        if self._last_judged and self._last_judged[0] == proposal["id"] and self._last_judged[1]["gated_at"] == head:
            return self._last_judged[1]
        report = self.judge(proposal, head)
        same_program = commits.read(self.store, proposal["gated_at"]).program == commits.read(self.store, head).program
        if same_program and report["ok"] and any(report[key] != proposal[key] for key in ("diff", "migration")):
            proposal_log.judged(self.store, self.branch, proposal["id"], report)
            hint = f"it is pending again; see its true diff with worldcode review {proposal['id']}"
            raise HistoryError(f"the stored report on {proposal['id']} does not show what its patch does", hint)
        return report

    def _stopped_script(self, at: Position) -> Script | None:
        stopped = records.latest(self.store, self.branch, "stopped")
        if stopped is None or stopped["head"] != self.store.head(self.branch):
            return None
        acts = [given for given in stopped["inputs"] if given["kind"] in ("act", "ruling")]
        cast = [stopped["problem"]["actor"]] if stopped["problem"].get("actor") else []
        return {"seed": at["standing"]["seed"], "cast": cast, "crowd": stopped["policies"], "ticks": [acts]}

    def get(self, proposal: str) -> Proposal:
        return proposal_log.find(self.store, self.branch, proposal)

    def submit(self, proposal: Proposal, effort: float | None = None) -> Proposal:
        """Gate and record a draft. Under `auto` approval it is approved at once, unless it waits for a person."""
        known = proposal_log.load(self.store, self.branch, proposal["id"])
        if known and known["status"] in ("approved", "committed"):
            return known
        report = self.judge(proposal, refs.head(self.store, self.branch), effort)
        with self.store.transaction(durable=True):
            proposal_log.file(self.store, self.branch, proposal, report)
            if report["ok"] and self.rules.approval == "auto":
                self.approve_unless_it_waits(proposal | report, "auto", "the scenario approves what passes")
        return self.get(proposal["id"])

    def submit_once(self, proposal: Proposal) -> Proposal:
        """A mind's draft comes again if its tick is interrupted, and must get the verdict that it got then."""
        decisions = records.read(self.store, self.branch, "decision", proposal["id"])
        reports = [found.body["report"] for found in decisions if "report" in found.body]
        return proposal | reports[0] if reports else self.submit(proposal)

    def reasons_to_wait(self, proposal: Proposal) -> dict[str, str]:
        waits = {name: why for name, why in proposal["waits"].items() if name not in self.rules.waive}
        return waits | ({"amend": "it is an amendment"} if proposal["amend"] else {})

    def approve_unless_it_waits(self, proposal: Proposal, by: str, why: str) -> bool:
        """An approval that is not a person's. Says whether it was given."""
        with self.store.transaction(durable=True):
            if self.reasons_to_wait(proposal) or self.get(proposal["id"])["status"] != "pending":
                return False
            proposal_log.decide(self.store, self.branch, proposal["id"], "approved", by, why)
        return True

    def approve(self, proposal: str, by: str, why: str) -> None:
        if self.rules.approval == "never":
            raise HistoryError(
                'this scenario has approval = "never"', "try the patch on a fork: worldcode fork NAME --patch FILE"
            )
        self._decide(proposal, "approved", by, why, person=True)

    def reject(self, proposal: str, by: str, why: str) -> None:
        if not why.strip():
            raise UsageError("a rejection needs a reason", 'add -m "why"')
        self._decide(proposal, "rejected", by, why, person=True)

    def _decide(self, proposal: str, status: str, by: str, why: str, **more: Any) -> None:
        with self.store.transaction(durable=True):
            found = self.get(proposal)
            if (status, found["status"]) == ("approved", "committed"):
                return
            if found["status"] not in proposal_log.OPEN:
                landed = found["status"] == "committed"
                hint = "undo it with worldcode revert" if landed else "mend it and propose it again"
                message = f"the proposal {found['id']} is {found['status']}, so it cannot be {status}"
                problems = failed_stage(found).get("problems", [])[:1]
                raise HistoryError(message, hint, tuple(Problem(**problem) for problem in problems))
            proposal_log.decide(self.store, self.branch, found["id"], status, by, why, **more)

    def land(self, writer: Writer, proposal: Proposal, report: dict[str, Any] | None = None) -> None:
        """Gate an approved proposal on the head, unless given a `report`, and commit it. The branch is held."""
        store, branch, name = self.store, self.branch, proposal["id"]
        assert writer.head is not None
        report = report or self._report_at(proposal, writer.head.id)
        needs_a_person = self.reasons_to_wait(proposal | report) and not proposal["decisions"][-1].get("person")
        with store.transaction(durable=True):
            if self.get(name)["status"] != "approved":
                return  # somebody rejected it while the gate ran
            if needs_a_person or not report["ok"]:
                return proposal_log.judged(store, branch, name, report)
            given = patch_input(
                name, proposal["author"], proposal["why"], proposal["text"], report["migration"], proposal["amend"]
            )
            writer.commit(writer.engine.step([given], assemble(report["source"], base=writer.engine.loaded.program)))
            regated = {} if proposal["gated_at"] == report["gated_at"] else {"report": report}
            tick = commits.link(store, writer.head.id).tick
            proposal_log.decide(store, branch, name, "committed", "gate", f"it landed at tick {tick}", **regated)
