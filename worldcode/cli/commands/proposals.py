"""Commands that propose, review and decide."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

import worldcode

from ...text.files import decode
from .. import review_output, run_output
from ..app import Amend, BranchName, By, Effort, Whole, Why, command, output, session
from ..output import Part, one_line

Id = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, or a prefix of it.")]
Landed = Annotated[
    str, typer.Argument(metavar="PATCH", help="A committed proposal's id, a patch's commit, or a branch.")
]


def _report(proposal: "worldcode.Proposal") -> bool:
    record = proposal.to_json()

    def tell() -> None:
        review_output.headline(record)
        review_output.stages(record["stages"])
        review_output.waits(record)
        if proposal.status == "pending":
            where = run_output.on_branch(proposal.branch.name)
            output.say(f"next: worldcode review {proposal.id}{where}, then approve or reject it")

    output.answer(record, tell)
    return proposal.status != "refused"


@command()
def propose(
    patch: Annotated[
        Path | None,
        typer.Argument(help="A fragment or a unified diff; - reads stdin. With none, the world's own file."),
    ] = None,
    message: Why = "",
    agent: Annotated[str | None, typer.Option("--as", metavar="AGENT", help="Propose as this agent.")] = None,
    whole: Whole = False,
    amend: Amend = False,
    edit: Annotated[
        bool, typer.Option("--edit", help="Open the current source in $EDITOR, and propose the result.")
    ] = False,
    effort: Effort = None,
    branch: BranchName = "main",
) -> bool:
    """Put a patch through the gate, and record it."""
    line = session.repo.branch(branch)
    given: str | Path | None = decode(sys.stdin.buffer.read(), "stdin") if str(patch) == "-" else patch
    if isinstance(given, Path) and not os.path.exists(given) and re.search(r"[=\n]|^(def|del) ", str(given)):
        hint = "a patch is a file; to give its text, pipe that to worldcode propose -"
        raise worldcode.UsageError(f"there is no file {one_line(str(given))}", hint)
    base = None
    if edit:
        from ..editor import edited

        if patch is not None:
            raise worldcode.UsageError("--edit opens the current source, so it takes no patch", "leave out one of them")
        base = line.commit
        given = edited(line.source(base))
        whole = True
    return _report(line.propose(given, message, agent=agent, whole=whole, amend=amend, effort=effort, base=base))


def _list(line: "worldcode.Branch") -> None:
    listed = line.proposals()

    def tell() -> None:
        rows: list[list[Part]] = []
        for found in listed:
            author = found.author or found.to_json().get("by", "")
            rows.append([(found.id, "yellow"), review_output.status(found.status), author, found.why])
        if rows:
            output.table(["id", "status", "by", "why"], rows)
        else:
            output.say(f"{line.name} has no proposals")

    output.answer(listed, tell)


@command()
def review(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="With none, list the proposals.")] = None,
    ticks: Annotated[
        int | None, typer.Option("--ticks", "-n", min=0, help="Ticks of impact to show; 0 for none.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Seeds to average the impact over.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the counterexample as files that run.")
    ] = None,
    branch: BranchName = "main",
) -> None:
    """List proposals, or show one: its diff, the gate's report and its impact."""
    line = session.repo.branch(branch)
    if id is None:
        if (ticks, seeds, save) != (None, None, None):
            raise worldcode.UsageError("--ticks, --seeds and --save are for one proposal", "add its ID")
        return _list(line)
    proposal = line.proposal(id)
    record = proposal.to_json()
    if save is not None:
        commands = proposal.save_counterexample(save)
        output.answer(
            record | {"commands": commands}, lambda: output.say("\n".join(["saved; to see it fail, run:", *commands]))
        )
        return
    record["stale"] = proposal.stale
    if record["ok"] and ticks != 0:
        record["impact"] = proposal.impact(ticks=ticks, seeds=seeds)
    output.answer(record, lambda: review_output.review(record))


def _decided(proposal: "worldcode.Proposal") -> None:
    where = {"tick": proposal.branch.tick, "commit": proposal.branch.commit}
    notes = {
        "approved": "; the run that holds the branch will commit it before its next tick",
        "committed": f" at tick {where['tick']}",
    }
    line = f"proposal {proposal.id} is ", review_output.status(proposal.status), notes.get(proposal.status, "")
    output.answer(proposal.to_json() | where, lambda: output.say(*line))


@command()
def approve(id: Id, message: Why = "", by: By = None, branch: BranchName = "main") -> None:
    """Gate a proposal again on the head, and commit it."""
    proposal = session.repo.branch(branch).proposal(id)
    try:
        _decided(proposal.approve(message, by=by))
    except worldcode.HistoryError as error:
        error.details = {"id": proposal.id, "status": proposal.status, "stages": proposal.stages}
        raise


@command()
def reject(id: Id, message: Why = "", by: By = None, branch: BranchName = "main") -> None:
    """Turn a proposal down. It stays on record."""
    _decided(session.repo.branch(branch).proposal(id).reject(message, by=by))


@command()
def revert(patch: Landed, message: Why = "", amend: Amend = False, branch: BranchName = "main") -> bool:
    """Propose undoing a patch."""
    return _report(session.repo.branch(branch).revert(patch, message, amend=amend))


@command()
def take(patch: Landed, message: Why = "", amend: Amend = False, branch: BranchName = "main") -> bool:
    """Propose a patch that another branch has."""
    return _report(session.repo.branch(branch).take(patch, message, amend=amend))
