"""Asks for candidates and files each as a proposal. All that it goes by is in the store, so it resumes anywhere."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from worldcode_library import commits, programs
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Allowance, Worker
from ..gate.reports import failed_stage, gated_at, patch_input
from ..history import reader, records, refs
from ..history.writer import Writer, check_out
from ..minds.models.client import Client
from ..minds.models.exchanges import Occasion
from ..minds.replies.repair import Verdict, repair
from ..proposals import proposal_log
from ..protocol.gate_reports import GatedReport
from ..protocol.inputs import WORLD, Program
from ..protocol.side_records import Draft
from . import counterexamples, prompt_builder, scores
from .evidence import Lessons
from .judge import Candidate, Judge, Standing

AUTHOR = "learner"
Progress = Callable[[dict[str, Any]], None]


def rounds_of(store: Store, branch: str) -> list[GatedReport]:
    """The judge's reports, oldest first. A reply that came twice is one proposal, and two rounds."""
    reports = (record.body["report"] for record in records.DECISION.read(store, branch) if "report" in record.body)
    return [report for report in reports if "round" in report]


def round_row(report: GatedReport) -> dict[str, Any]:
    stages = {stage["name"]: stage for stage in report["stages"]}
    deciding = failed_stage(report) or stages["helps"]
    row = {"id": report["round"]["proposal"], "kept": report["ok"], "stage": deciding["name"]}
    return row | {"summary": deciding["summary"], "broke": stages["breaks"].get("broke", [])}


class Round:
    """The rounds against one head."""

    def __init__(self, loop: "Loop", standing: Standing | None) -> None:
        self.loop, self.store, self.branch, self.lessons = loop, loop.store, loop.branch, loop.lessons
        self.head = refs.head(self.store, self.branch)
        self.program = reader.program_at(self.store, self.head)
        self.known, self.gained = standing, standing

    @cached_property
    def standing(self) -> Standing:
        if self.known is not None:
            return self.known
        loaded = Loaded(self.loop.worker, self.program)
        return Standing(scores.one_step(loaded, self.lessons.train), scores.one_step(loaded, self.lessons.validation))

    def write(self) -> tuple[Candidate, list[str]]:
        """A candidate, and the cases that its prompt showed."""
        loop, source = self.loop, self.program["modules"][WORLD]
        here = self.head, self.lessons.digest
        earlier = [one for one in loop.reports if (one["gated_at"], one["round"]["lessons"]) == here]
        refused = [(loop.text_of(report), report) for report in earlier]
        is_draft = source in prompt_builder.baselines().values()
        choose = counterexamples.samples if is_draft else counterexamples.counterexamples
        shown = choose(self.lessons.train, self.standing.train, len(refused))
        messages = prompt_builder.messages(None if is_draft else source, shown.text, loop.about, refused)
        occasion = Occasion(self.head, commits.link(self.store, self.head).tick, AUTHOR, "learn")
        loop.client.connect(loop.model)
        reply = loop.client.complete(loop.model, messages, prompt_builder.SCHEMA, occasion)
        return prompt_builder.candidate(reply, is_draft), shown.pairs

    def judge(self, written: tuple[Candidate, list[str]]) -> Verdict:
        (candidate, pairs), loop, before = written, self.loop, self.standing
        shown = {*pairs, *(pair for report in loop.reports for pair in report["round"]["shown"])}
        engine = check_out(self.store, loop.worker, self.head)
        judge = Judge(engine, before, self.lessons, shown)
        proposal = proposal_log.draft(self.head, candidate.text, candidate.why, AUTHOR, candidate.whole)
        report = gated_at(judge.run(candidate), self.head)
        report["round"] = {"proposal": proposal["id"], "lessons": self.lessons.digest, "shown": pairs}
        self._file(proposal, report, engine, judge.program)
        engine.close()
        self.gained = judge.after
        loop.reports.append(report)
        loop.progress(round_row(report))
        return Verdict(report["ok"], round_row(report)["summary"])

    def _file(self, proposal: Draft, report: GatedReport, engine: Engine, program: Program) -> None:
        """The verdict and the commit are one step, so a candidate is never left pending for the gate to approve."""
        store, branch, name = self.store, self.branch, proposal["id"]
        with store.transaction(durable=True):
            report["program"] = programs.save(store, program)
            proposal_log.save_draft(store, branch, proposal)
            if report["ok"]:
                given = patch_input(name, AUTHOR, proposal["why"], proposal["text"], report["migration"], False)
                Writer(store, branch, engine, self.head).commit(engine.step([given], program))
            status = "committed" if report["ok"] else "refused"
            proposal_log.decide(store, branch, name, status, "judge", round_row(report)["summary"], report=report)


class Loop:
    """The caller holds the branch."""

    def __init__(
        self, store: Store, branch: str, lessons: Lessons, client: Client, about: str, allowance: Allowance
    ) -> None:
        self.store, self.branch, self.lessons, self.client, self.about = store, branch, lessons, client, about
        (self.model,) = client.models
        self.reports = rounds_of(store, branch)
        self.progress: Progress = lambda row: None
        self._worker = Worker(allowance)

    @property
    def worker(self) -> Worker:
        """A candidate can be the end of one."""
        if not self._worker.alive:
            self._worker = Worker(self._worker.allowance)
        return self._worker

    def text_of(self, report: GatedReport) -> str:
        draft = records.PROPOSAL.latest(self.store, self.branch, report["round"]["proposal"])
        if draft is None:
            raise records.PROPOSAL.malformed(self.branch)
        return draft["text"]

    def _improve(self, work: Round, tries: int) -> list[tuple[Any, Verdict]]:
        return repair(work.write(), work.judge, lambda *_: work.write(), tries)

    def run(self, rounds: int) -> None:
        """It ends early once no training transition is wrong."""
        standing = None
        try:
            while rounds > 0:
                work = Round(self, standing)
                if all(found.right == 3 for found in work.standing.train):
                    return
                rounds -= len(self._improve(work, rounds))
                standing = work.gained
        finally:
            self._worker.close()
