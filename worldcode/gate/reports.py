"""Runs a list of stages and makes a report of them. The gate and the learner's judge both do."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

from ..protocol.errors import Problem
from ..protocol.gate_reports import Counterexample, GatedReport, Report, StageReport, StageResult
from ..protocol.inputs import Patch
from ..text.differences import source_diff


class StageFailure(Exception):
    """A stage raises this to refuse the patch. Give at least one problem, as that is what an agent is told.

    A `private` failure may tell of the live state, the run's parameters or its data, so no agent is told of it.
    """

    def __init__(
        self,
        summary: str,
        *problems: Problem,
        private: bool = False,
        counterexample: Counterexample | None = None,
        inherited: Sequence[Counterexample] = (),
    ) -> None:
        self.summary = summary
        self.problems = problems
        self.private = private
        self.counterexample = counterexample
        self.inherited = inherited


def run_stages(
    stages: Mapping[str, Callable[[], StageResult]], locate: Callable[[Problem], Problem]
) -> tuple[list[StageReport], StageFailure | None]:
    """Run the stages in order, up to the first that fails. `locate` gives each problem its place in the user's file."""
    reports: list[StageReport] = []
    failure = None
    for name, stage in stages.items():
        if failure is not None:
            reports.append({"name": name, "ok": None, "summary": "not run"})
            continue
        try:
            reports.append({"name": name, "ok": True, **stage()})
        except StageFailure as raised:
            failure = raised
            problems = [locate(problem).to_json() for problem in failure.problems]
            reports.append({"name": name, "ok": False, "summary": failure.summary, "problems": problems})
            if failure.counterexample is not None:
                reports[-1]["counterexample"] = failure.counterexample
            if failure.inherited:
                reports[-1]["inherited"] = list(failure.inherited)
    return reports, failure


def make_report(
    stages: list[StageReport], failure: StageFailure | None, before: str, source: str, migration: str | None
) -> Report:
    """The report on a patch from the source `before` to `source`, with nothing yet for a reviewer to weigh."""
    return {
        "ok": failure is None,
        "stages": stages,
        "private": failure is not None and failure.private,
        "waits": {},
        "source": source,
        "proposed_source": source,
        "migration": migration,
        "diff": source_diff(before, source),
        "definitions": [],
        "powers": [],
    }


def gated_at(report: Report, commit: str) -> GatedReport:
    """The report, with the commit at which it was made."""
    return cast(GatedReport, {**report, "gated_at": commit})  # mypy cannot tell that the optional keys are absent


def failed_stage(report: Report) -> StageReport | None:
    """The stage that refused the patch, if one did."""
    return next((stage for stage in report["stages"] if stage["ok"] is False), None)


def patch_input(proposal: str, author: str | None, why: str, text: str, migration: str | None, amend: bool) -> Patch:
    """The input of the step that applies a patch."""
    patch: Patch = {"kind": "patch", "proposal": proposal, "author": author, "why": why, "text": text}
    if migration is not None:
        patch["migration"] = migration
    if amend:
        patch["amend"] = True
    return patch


def feedback(report: Report) -> str:
    """What an agent may be told of a report on its patch."""
    if report["ok"]:
        return "The patch passed the gate."
    stage = failed_stage(report)
    if report["private"] or stage is None:
        return "The gate refused the patch: it fails on the world as it is now. The details are not yours to see."
    return refusal_in_words(stage)


def refusal_in_words(stage: StageReport) -> str:
    """Why a stage failed: its counterexample's steps, and its first problems."""
    lines = [f"The gate refused the patch at the stage '{stage['name']}'."]
    if "counterexample" in stage:
        lines += [f"  {step}" for step in stage["counterexample"]["steps"]]
    lines += [str(Problem(**problem)) for problem in stage.get("problems", [])[:5]]
    return "\n".join(lines)
