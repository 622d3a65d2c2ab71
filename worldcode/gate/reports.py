"""A report on a patch: its stages, the input that commits it, and what an agent may be told of it."""

from collections.abc import Callable, Mapping
from typing import Any

from ..protocol.errors import Problem
from ..protocol.inputs import Patch
from ..text.differences import source_diff

Stage = dict[str, Any]


class Failure(Exception):
    def __init__(self, summary: str, *problems: Problem, private: bool = False, **details: Any) -> None:
        """A `private` one may tell of the live state, the run's parameters or its data, so an agent may not read it."""
        self.summary, self.problems, self.private, self.details = summary, problems, private, details


def run_stages(
    work: Mapping[str, Callable[[], Stage]], place: Callable[[Problem], Problem]
) -> tuple[list[Stage], Failure | None]:
    """In order, up to the first that raises Failure."""
    stages: list[Stage] = [{"name": name, "ok": None, "summary": "not run"} for name in work]
    for stage in stages:
        try:
            stage.update(ok=True, **work[stage["name"]]())
        except Failure as failure:
            problems = [place(problem).to_json() for problem in failure.problems]
            stage.update(ok=False, summary=failure.summary, problems=problems, **failure.details)
            return stages, failure
    return stages, None


def report(
    stages: list[Stage], failure: Failure | None, before: str, source: str, migration: str | None
) -> dict[str, Any]:
    """With nothing yet for a reviewer to weigh."""
    return {
        **{"ok": failure is None, "stages": stages, "private": bool(failure and failure.private), "waits": {}},
        **{"source": source, "proposed_source": source, "migration": migration},
        **{"diff": source_diff(before, source), "definitions": [], "powers": []},
    }


def failed_stage(report: dict[str, Any]) -> Stage:
    """Or an empty one, if none failed."""
    return next((stage for stage in report["stages"] if stage["ok"] is False), {})


def patch_input(proposal: str, author: str | None, why: str, text: str, migration: str | None, amend: bool) -> Patch:
    given: Patch = {"kind": "patch", "proposal": proposal, "author": author, "why": why, "text": text}
    if migration is not None:
        given["migration"] = migration
    if amend:
        given["amend"] = True
    return given


def feedback(report: dict[str, Any]) -> str:
    """What an agent may be told of a report on its patch."""
    if report["ok"]:
        return "The patch passed the gate."
    stage = failed_stage(report)
    if report["private"] or not stage:
        return "The gate refused the patch: it fails on the world as it is now. The details are not yours to see."
    steps = stage.get("counterexample", {}).get("steps", [])
    told = [f"The gate refused the patch at the stage '{stage['name']}'.", *(f"  {step}" for step in steps)]
    return "\n".join(told + [str(Problem(**problem)) for problem in stage.get("problems", [])[:5]])
