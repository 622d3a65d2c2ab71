"""Asks for candidates and files each as a proposal. All that it needs is in the store, so it can resume."""

from collections.abc import Callable
from contextlib import closing
from typing import TypedDict

from worldcode_library import commits, programs
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Allowance
from ..gate.reports import failed_stage, gated_at, patch_input
from ..history import reader, records, refs
from ..history.writer import Writer, check_out
from ..minds.models.client import Client
from ..minds.models.exchanges import Occasion
from ..proposals import proposal_log
from ..protocol.gate_reports import BrokenTransition, GatedReport, StageReport
from ..protocol.inputs import WORLD, Program
from ..protocol.side_records import Draft
from . import counterexamples, prompt_builder, scores
from .evidence import TrainingData
from .judge import Candidate, Judge, ProgramScores
from .repair_support import RenewableWorker

AUTHOR = "learner"


class RoundRow(TypedDict):
    """What became of one candidate."""

    id: str  # of its proposal
    kept: bool
    stage: str  # the one that refused it, or "helps"
    summary: str
    broke: list[BrokenTransition]


Progress = Callable[[RoundRow], None]


def stored_rounds(store: Store, branch: str) -> list[GatedReport]:
    """The judge's reports, oldest first. A reply that came twice is one proposal, and two rounds."""
    decisions = (record.body for record in records.DECISION.read(store, branch))
    return [decision["report"] for decision in decisions if "report" in decision and "round" in decision["report"]]


def _stage(report: GatedReport, name: str) -> StageReport:
    return {stage["name"]: stage for stage in report["stages"]}[name]


def _deciding_stage(report: GatedReport) -> StageReport:
    """The stage that refused a candidate; or if none did, the one that says how it helps."""
    return failed_stage(report) or _stage(report, "helps")


def round_row(report: GatedReport) -> RoundRow:
    deciding = _deciding_stage(report)
    return {
        "id": report["round"]["proposal"],
        "kept": report["ok"],
        "stage": deciding["name"],
        "summary": deciding["summary"],
        "broke": _stage(report, "breaks").get("broke", []),
    }


class Learner:
    """Improves the program of a branch, one candidate in each round. The caller holds the branch."""

    def __init__(
        self, store: Store, branch: str, data: TrainingData, client: Client, about: str, allowance: Allowance
    ) -> None:
        self._store, self._branch = store, branch
        self._data, self._about = data, about
        self._client = client
        (self._model,) = client.models
        self._worker = RenewableWorker(allowance)
        self._reports = stored_rounds(store, branch)

    def run(self, rounds: int, progress: Progress | None) -> None:
        """Try up to `rounds` candidates. It ends early once no training transition is wrong."""
        with closing(self._worker):
            head = refs.head(self._store, self._branch)
            loaded = Loaded(self._worker.get(), reader.program_at(self._store, head))
            best = ProgramScores(
                scores.one_step(loaded, self._data.train), scores.one_step(loaded, self._data.validation)
            )
            for _ in range(rounds):
                if all(score.is_right for score in best.train):
                    return
                head = refs.head(self._store, self._branch)
                candidate, shown = self._ask(head, best)
                best = self._judge(head, best, candidate, shown)
                if progress:
                    progress(round_row(self._reports[-1]))

    def _refusals(self, head: str) -> list[prompt_builder.Refusal]:
        """The candidates that were tried since the program or the episodes last changed."""
        refusals = []
        for report in self._reports:
            if report["gated_at"] == head and report["round"]["lessons"] == self._data.digest:
                proposal = records.PROPOSAL.latest(self._store, self._branch, report["round"]["proposal"])
                if proposal is None:
                    raise records.PROPOSAL.malformed(self._branch)
                refusals.append(prompt_builder.Refusal(proposal["text"], _deciding_stage(report)))
        return refusals

    def _ask(self, head: str, best: ProgramScores) -> tuple[Candidate, list[str]]:
        """Have the model write a candidate. Also gives the cases that its prompt showed."""
        source = reader.program_at(self._store, head)["modules"][WORLD]
        refusals = self._refusals(head)
        is_draft = source in prompt_builder.baselines().values()
        choose = counterexamples.samples if is_draft else counterexamples.counterexamples
        excerpt = choose(self._data.train, best.train, len(refusals))
        messages = prompt_builder.messages(None if is_draft else source, excerpt.text, self._about, refusals)
        occasion = Occasion(head, commits.link(self._store, head).tick, AUTHOR, "learn")
        self._client.connect(self._model)
        reply = self._client.complete(self._model, messages, prompt_builder.SCHEMA, occasion)
        return prompt_builder.candidate(reply, is_draft), excerpt.pairs

    def _judge(self, head: str, best: ProgramScores, candidate: Candidate, shown: list[str]) -> ProgramScores:
        """Judge a candidate and file it. Gives the scores of the program that the branch has afterwards."""
        ever_shown = {*shown, *(pair for report in self._reports for pair in report["round"]["shown"])}
        engine = check_out(self._store, self._worker.get(), head)
        judge = Judge(engine, best, self._data, ever_shown)
        proposal = proposal_log.draft(head, candidate.text, candidate.why, AUTHOR, candidate.whole)
        report = gated_at(judge.run(candidate), head)
        report["round"] = {"proposal": proposal["id"], "lessons": self._data.digest, "shown": shown}
        self._file(proposal, report, engine, judge.program)
        engine.close()
        self._reports.append(report)
        return judge.after if report["ok"] else best

    def _file(self, proposal: Draft, report: GatedReport, engine: Engine, program: Program) -> None:
        """Store the proposal and its verdict, and commit it if it passed.

        That is one transaction, so a candidate is never left pending for the gate to approve.
        """
        store, branch = self._store, self._branch
        with store.transaction(durable=True):
            report["program"] = programs.save(store, program)
            proposal_log.save_draft(store, branch, proposal)
            if report["ok"]:
                patch = patch_input(
                    proposal["id"], AUTHOR, proposal["why"], proposal["text"], report["migration"], False
                )
                Writer(store, branch, engine, report["gated_at"]).commit(engine.step([patch], program))
            status = "committed" if report["ok"] else "refused"
            why = _deciding_stage(report)["summary"]
            proposal_log.decide(store, branch, proposal["id"], status, "judge", why, report=report)
