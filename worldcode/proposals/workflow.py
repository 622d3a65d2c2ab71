"""Takes proposals through the gate and into a branch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.programs import assemble, with_limits
from ..engine.worker import Allowance, Worker
from ..gate.reports import failed_stage, gated_at, patch_input
from ..history import reader, records, refs
from ..history.writer import Writer, position
from ..protocol.errors import HistoryError, Problem, UsageError
from ..protocol.gate_reports import GatedReport, Report
from ..protocol.inputs import NewLimits
from ..protocol.long_work import doing
from ..protocol.requests.gate import Script
from ..protocol.requests.sessions import Minds
from ..protocol.side_records import Draft
from ..protocol.under_way import UnderWay
from . import kept_counterexamples, proposal_log, repeals
from .proposal_log import Proposal


@dataclass
class PatchRules:
    """What a scenario says about patches."""

    approval: str = "human"
    waive: list[str] = field(default_factory=list)
    effort: float = 1
    minds: Minds = ()
    allowance: Allowance = field(default_factory=Allowance)
    hide: Sequence[str] = ()  # the roles of the definitions that models are not shown
    tell_favours: bool = True

    def unwaived(self, waits: dict[str, str]) -> dict[str, str]:
        """Those of a report's reasons to wait that the scenario does not waive."""
        return {name: why for name, why in waits.items() if name not in self.waive}

    def leaves_to_a_person(self, reasons: dict[str, str], is_endorsed: bool = False) -> bool:
        """Whether a pending proposal with these reasons to wait has nothing left before it but a person's decision."""
        if self.approval == "world":
            return is_endorsed and bool(reasons)
        return self.approval == "human" or (self.approval == "auto" and bool(reasons))


def _unseen_by_its_reviewer(proposal: Proposal, report: Report) -> str:
    """The reasons to wait that are new since an approval of one revision, because other patches landed first."""
    if "revision" not in proposal["decisions"][-1] or report["source"] == proposal["source"]:
        return ""
    return "; ".join(why for name, why in report["waits"].items() if name not in proposal["waits"])


class ProposalWorkflow:
    """Gates, approves, rejects and commits the proposals of one branch, under its scenario's rules."""

    def __init__(self, store: Store, branch: str, rules: PatchRules) -> None:
        self.store, self.branch, self.rules = store, branch, rules
        self.gated_authors: UnderWay[str | None] = UnderWay()  # of the patches that are in the gate now
        self._last_judged: tuple[str, GatedReport] | None = None  # a proposal's id, and the report on it

    def judge(
        self,
        draft: Draft,
        head: str,
        effort: float | None = None,
        for_fork: bool = False,
        limits: NewLimits | None = None,
        for_a_person: bool = False,
    ) -> GatedReport:
        """The gate's report on `draft` at `head`, rebased if the program has changed since it was made.

        Nothing is stored. `limits` are those that a fork changes before the patch lands. A patch that a person
        proposed, or that is judged `for_a_person`, is also tried on the counterexamples of other branches.
        """
        store = self.store
        kept = kept_counterexamples.of_history(store, self.branch, head, draft["id"])
        is_persons = for_a_person or ("by" in draft and not for_fork)
        shared = kept_counterexamples.of_repository(store, head, draft["id"], besides=kept) if is_persons else []
        earlier_commits = kept_counterexamples.earlier_commits(store, shared + kept, head)
        with self.gated_authors.during(draft["author"]), Worker(self.rules.allowance) as worker:
            # libcst and Hypothesis are slow to import; the worker starts meanwhile.
            from ..gate.context import Case
            from ..gate.stages import run_gate

            with doing(f"loading tick {commits.link(store, head).tick:,}"):
                live = position(store, head)
            case = Case(
                base=with_limits(reader.program_at(store, head), limits),
                seed=live["standing"]["seed"],
                params=live["standing"]["params"],
                text=draft["text"],
                origin=proposal_log.origin(store, draft),
                file=draft["file"],
                whole=draft["whole"],
                amend=draft["amend"],
                author=draft["author"],
                may_change=draft.get("may_change"),
                position=live,
                minds=self.rules.minds,
                counterexamples=kept,
                shared_counterexamples=shared,
                earlier_states={commit: position(store, commit) for commit in earlier_commits},
                stopped=None if for_fork else self._stopped_script(live["standing"]["seed"]),
                effort=effort or self.rules.effort,
            )
            report = gated_at(run_gate(worker, case), head)
        self._last_judged = draft["id"], report
        return report

    def _report_at(self, proposal: Proposal, head: str) -> GatedReport:
        """A report that this process made at `head`. A stored one is never relied on, as anyone may have written it."""
        if self._last_judged and self._last_judged[0] == proposal["id"] and self._last_judged[1]["gated_at"] == head:
            return self._last_judged[1]
        report = self.judge(proposal, head, for_a_person=proposal["decisions"][-1].get("person", False))
        same_program = commits.read(self.store, proposal["gated_at"]).program == commits.read(self.store, head).program
        differs = report["diff"] != proposal["diff"] or report["migration"] != proposal["migration"]
        if same_program and report["ok"] and differs:
            with self.store.transaction(durable=True):
                if self.get(proposal["id"])["status"] != "approved":
                    return report  # somebody rejected it while the gate ran
                proposal_log.save_report(self.store, self.branch, proposal["id"], report)
            hint = f"it is pending again; see its true diff with worldcode review {proposal['id']}"
            raise HistoryError(f"the stored report on {proposal['id']} does not show what its patch does", hint)
        return report

    def _stopped_script(self, seed: int) -> Script | None:
        """A script of the tick that stopped the run, if the branch has not moved since."""
        stopped = records.STOPPED.latest(self.store, self.branch)
        if stopped is None or stopped["head"] != self.store.head(self.branch):
            return None
        # Unlike the search's scripts, this one has each ruling as a step of its own.
        steps: list[Any] = [step for step in stopped["inputs"] if step["kind"] in ("act", "ruling")]
        actor = stopped["problem"].get("actor")
        return {"seed": seed, "cast": [actor] if actor else [], "crowd": stopped["policies"], "ticks": [steps]}

    def get(self, proposal: str) -> Proposal:
        """The proposal whose id starts with `proposal`."""
        return proposal_log.find(self.store, self.branch, proposal)

    def submit(self, draft: Draft, effort: float | None = None) -> Proposal:
        """Gate and record a draft. Under `auto` approval it is approved at once, unless it waits for a person.

        No decision is undone: if a person hands in a rejected draft again, that is a new proposal.
        """
        draft = repeals.spelt_out(self.store, self.branch, draft)
        if "by" in draft:
            draft = proposal_log.under_a_free_id(self.store, self.branch, draft)
        if decided := self._decided(draft):
            return decided
        report = self.judge(draft, refs.head(self.store, self.branch), effort)
        with self.store.transaction(durable=True):
            if decided := self._decided(draft):  # while the gate ran
                return decided
            proposal_log.save(self.store, self.branch, draft, report)
            if report["ok"] and self.rules.approval == "auto":
                self.approve_unless_it_waits(self.get(draft["id"]), "auto", "the scenario approves what passes")
        return self.get(draft["id"])

    def _decided(self, draft: Draft) -> Proposal | None:
        """The proposal with this draft's id, if it has been approved or rejected."""
        earlier = proposal_log.load(self.store, self.branch, draft["id"])
        return earlier if earlier and earlier["status"] in ("approved", "committed", "rejected") else None

    def submit_once(self, draft: Draft, as_a_trial: bool = False) -> Report:
        """The gate's first report on a draft, which is submitted if it is new. A trial is recorded only if it fails.

        A mind's draft comes again if its tick is interrupted, and must get the verdict that it got then.
        """
        decisions = records.DECISION.read(self.store, self.branch, draft["id"])
        reports = [decision.body["report"] for decision in decisions if "report" in decision.body]
        if reports:
            return reports[0]
        if not as_a_trial:
            return self.submit(draft)
        draft = repeals.spelt_out(self.store, self.branch, draft)
        report = self.judge(draft, refs.head(self.store, self.branch))
        if not report["ok"]:
            proposal_log.save(self.store, self.branch, draft, report)
        return report

    def regate(self, proposal: Proposal, by: str, comment: str) -> Proposal:
        """Put a pending proposal through the gate again, on the head. The new report is kept, and so is a comment."""
        id = proposal["id"]
        report = self.judge(proposal, refs.head(self.store, self.branch), for_a_person=True)
        with self.store.transaction(durable=True):
            if (status := self.get(id)["status"]) != "pending":
                raise HistoryError(f"the proposal {id} is {status}, so it cannot be gated again")
            if comment.strip():
                proposal_log.decide(self.store, self.branch, id, "pending", by, comment, person=True)
            proposal_log.save_report(self.store, self.branch, id, report)
        return self.get(id)

    def reasons_to_wait(self, proposal: Proposal) -> dict[str, str]:
        """Why only a person may approve a proposal: the report's reasons that the scenario does not waive."""
        waits = self.rules.unwaived(proposal["waits"])
        if proposal["amend"]:
            waits["amend"] = "it is an amendment"
        return waits

    def approve_unless_it_waits(self, proposal: Proposal, by: str, why: str) -> bool:
        """Approve a pending proposal for the world or the scenario, unless it needs a person. Says whether it did."""
        with self.store.transaction(durable=True):
            if self.reasons_to_wait(proposal) or self.get(proposal["id"])["status"] != "pending":
                return False
            proposal_log.decide(self.store, self.branch, proposal["id"], "approved", by, why)
        return True

    def approve(self, proposal: str, by: str, why: str, revision: str | None = None) -> None:
        """Record a person's approval, perhaps of one `revision` only. `land` then commits the patch."""
        if self.rules.approval == "never":
            raise HistoryError(
                'this scenario has approval = "never"', "try the patch on a fork: worldcode fork NAME --patch FILE"
            )
        self._decide_as_person(proposal, "approved", by, why, revision)

    def reject(self, proposal: str, by: str, why: str) -> None:
        """Record a person's rejection."""
        if not why.strip():
            raise UsageError("a rejection needs a reason", 'add -m "why"')
        self._decide_as_person(proposal, "rejected", by, why)

    def _decide_as_person(self, prefix: str, status: str, by: str, why: str, revision: str | None = None) -> None:
        with self.store.transaction(durable=True):
            proposal = self.get(prefix)
            is_committed = proposal["status"] == "committed"
            is_repeated = proposal["status"] == "approved" and proposal["decisions"][-1].get("person") and not why
            if status == "approved" and (is_committed or is_repeated):
                return
            if proposal["status"] not in proposal_log.OPEN:
                hint = "undo it with worldcode revert" if is_committed else "mend it and propose it again"
                message = f"the proposal {proposal['id']} is {proposal['status']}, so it cannot be {status}"
                failed = failed_stage(proposal)
                problems = failed.get("problems", [])[:1] if failed else []
                raise HistoryError(message, hint, tuple(Problem(**problem) for problem in problems))
            proposal_log.decide(
                self.store, self.branch, proposal["id"], status, by, why, person=True, revision=revision
            )

    def land(self, writer: Writer, proposal: Proposal, report: GatedReport | None = None) -> None:
        """Gate an approved proposal on the head, unless given a `report`, and commit it. The branch is held."""
        store, branch, name = self.store, self.branch, proposal["id"]
        assert writer.head is not None
        report = report or self._report_at(proposal, writer.head.id)
        by_a_person = proposal["decisions"][-1].get("person")
        needs_a_person = self.reasons_to_wait({**proposal, "waits": report["waits"]}) and not by_a_person
        engine = writer.engine  # it may have to be loaded, which would keep the transaction open for long
        with doing("committing the patch"), store.transaction(durable=True):
            if self.get(name)["status"] != "approved":
                return  # somebody rejected it while the gate ran
            if needs_a_person or not report["ok"]:
                proposal_log.save_report(store, branch, name, report)
                return
            if unseen := _unseen_by_its_reviewer(proposal, report):
                remark = f"another patch landed first, and this one now needs a second look: {unseen}"
                proposal_log.save_report(store, branch, name, report, remark)
                return
            patch = patch_input(
                name, proposal["author"], proposal["why"], proposal["text"], report["migration"], proposal["amend"]
            )
            writer.commit(engine.step([patch], assemble(report["source"], base=engine.loaded.program)))
            new_report = None if proposal["gated_at"] == report["gated_at"] else report
            tick = commits.link(store, writer.head.id).tick
            proposal_log.decide(
                store, branch, name, "committed", "gate", f"it landed at tick {tick}", report=new_report
            )
