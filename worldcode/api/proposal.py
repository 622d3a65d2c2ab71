"""A proposal: a patch, the gate's report on it, and the decisions so far."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from worldcode_library import commits, encoding

from ..proposals import proposal_log
from ..protocol.errors import HistoryError, UsageError
from ..protocol.gate_reports import Counterexample
from .result import Result
from .translation import translated

if TYPE_CHECKING:
    from ..proposals.counterexample_replay import Reenactment
    from .branch import Branch

_INTERNAL = ("proposed_source", "origin", "private", "file")


class Proposal:
    """As it stood when it was read, or after its own last `approve` or `reject`."""

    def __init__(self, branch: "Branch", record: proposal_log.Proposal) -> None:
        self.branch = branch
        self._take(record)

    def _take(self, record: proposal_log.Proposal) -> None:
        self._record = record
        self.id: str = record["id"]
        self.status: str = record["status"]  # refused, pending, rejected, approved or committed
        self.author: str | None = record["author"]  # None for a person
        self.why: str = record["why"]
        self.diff: str = record["diff"]
        self.stages = record["stages"]
        self.decisions = record["decisions"]
        self.waits: dict[str, str] = record["waits"]

    def __repr__(self) -> str:
        return f"<Proposal {self.id}: {self.status}>"

    @property
    def stale(self) -> bool:
        """Whether it is open, and another patch has landed since the gate's report."""
        source = self.branch.repository.source
        return self.status in proposal_log.OPEN and source(self._record["gated_at"]) != self.branch.source()

    @property
    @translated
    def revision(self) -> str:
        """Names what a reviewer reads: this patch's effect, and the program that the gate applied it to."""
        program = commits.read(self.branch._store, self._record["gated_at"]).program
        seen = [self.id, program, self.diff, self._record["migration"], self._record["amend"]]
        return encoding.name("revision", encoding.encode(seen))

    @property
    @translated
    def may_approve(self) -> bool:
        """Whether the branch's scenario lets a person approve patches."""
        from ..scenario import settings

        return settings.load(self.branch._store, self.branch.name).scenario.rules().approval != "never"

    @property
    def counterexample(self) -> Result | None:
        """The steps by which the gate made the patch fail, if it did."""
        return next((Result(stage["counterexample"]) for stage in self.stages if "counterexample" in stage), None)

    def _require_counterexample(self) -> Counterexample:
        counterexample = next((stage["counterexample"] for stage in self.stages if "counterexample" in stage), None)
        if counterexample is None:
            raise UsageError(f"the proposal {self.id} has no counterexample")
        return counterexample

    def _require_revision(self, revision: str) -> None:
        branch, now = self.branch, self.branch.proposal(self.id)
        hint = "nothing was approved; read the proposal again"
        if now.revision != revision:
            raise HistoryError(f"the diff of {self.id} is no longer the one that you saw", hint)
        if now.stale:
            raise HistoryError(f"the program of {branch.name} has changed since the diff that you saw", hint)
        for other in branch.proposals() if now.status == "pending" else ():
            if other.status == "approved":
                raise HistoryError(f"{other.id} is about to change the program that you saw", hint)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._record.items() if key not in _INTERNAL}

    @translated
    def approve(self, why: str = "", *, by: str | None = None, revision: str | None = None) -> Self:
        """Gate it again on the head, and commit it. If a run holds the branch, it is `approved` until the next tick.

        With the `revision` that was reviewed, it fails rather than commit any other diff.
        """
        run = self.branch._run()
        with self.branch._store.transaction(durable=True):
            if revision is not None:
                self._require_revision(revision)
            run.workflow.approve(self.id, by or proposal_log.this_person(), why)
        run.land_approved()
        self._take(run.workflow.get(self.id))
        if self.status == "refused":
            raise HistoryError(
                f"the gate now refuses {self.id}: {self.decisions[-1]['why']}", f"see worldcode review {self.id}"
            )
        return self

    @translated
    def regate(self) -> Self:
        """Put a pending proposal through the gate on the head, so that its diff is against the present program."""
        store, workflow = self.branch._store, self.branch._run().workflow
        report = workflow.judge(self._record, self.branch.commit)
        with store.transaction(durable=True):
            if (status := workflow.get(self.id)["status"]) != "pending":
                raise HistoryError(f"the proposal {self.id} is {status}, so it cannot be gated again")
            proposal_log.save_report(store, self.branch.name, self.id, report)
        self._take(workflow.get(self.id))
        return self

    @translated
    def reject(self, why: str, *, by: str | None = None) -> Self:
        workflow = self.branch._run().workflow
        workflow.reject(self.id, by or proposal_log.this_person(), why)
        self._take(workflow.get(self.id))
        return self

    @translated
    def impact(self, *, ticks: int | None = None, seeds: int | None = None, series: bool = False) -> Result:
        """The next ticks with and without the patch, and the first past tick that it would have changed."""
        from ..experiments.impact import impact

        if any(count is not None and count < 1 for count in (ticks, seeds)):
            raise UsageError("ticks and seeds must be 1 or more")
        if not self._record["ok"]:
            raise HistoryError(f"the gate refused {self.id}, so it has no impact to show")
        rules = self.branch._run().workflow.rules
        return Result(impact(self.branch._store, self.branch.name, rules, self._record, ticks, seeds, series))

    @translated
    def replay_counterexample(self) -> "Reenactment":
        """Play the gate's counterexample again. Gives `scenes`, one a tick, and the `state(index)` after each."""
        from ..proposals.counterexample_replay import reenact
        from ..scenario import settings

        counterexample = self._require_counterexample()
        branch = self.branch
        minds = settings.load(branch._store, branch.name).scenario.rules().minds
        with branch.repository._worker(branch.name) as worker:
            return reenact(branch._store, worker, self._record, counterexample, minds)

    @translated
    def save_counterexample(self, folder: str | os.PathLike[str]) -> list[str]:
        """Write the files that reproduce the gate's counterexample, and give the commands that run them."""
        from ..proposals.reproduction import save

        counterexample = self._require_counterexample()
        return save(
            self.branch._store, self._record, counterexample, self.branch._run().workflow.rules.minds, Path(folder)
        )
