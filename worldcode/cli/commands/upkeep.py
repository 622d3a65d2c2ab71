"""Commands that check a repository or this machine, and that copy branches between repositories."""

from typing import TYPE_CHECKING, Annotated

import typer

import worldcode

from ...api.result import typed
from ..app import command, session
from ..options import Ref
from ..output import Part, commit_id, one_line, outcome_mark, output
from ..run_output import print_replays

if TYPE_CHECKING:
    from ...api.first_steps import Machine
    from ...api.repository import Verification
    from ...api.result_types import CopiedBranch

Other = Annotated[str, typer.Argument(metavar="REPOSITORY", help="The other repository's file or URL.")]
Only = Annotated[str | None, typer.Option("--branch", "-b", help="Copy only this branch. Default: all.")]
Rename = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Give the copied branch this name.")]

_MOST_DAMAGE = 50


@command()
def replay(
    ref: Ref = "main", every: Annotated[bool, typer.Option("--all", help="Replay every branch.")] = False
) -> bool:
    """Run a history again from tick 0, and check that every commit is the same."""
    refs = [row["name"] for row in session.repo.branches()] if every else [ref]
    replays = {name: typed(session.repo.replay(name)) for name in refs}
    ok = all(replay["ok"] for replay in replays.values())
    all_branches = {"ok": ok, "branches": [{"branch": name, **replay} for name, replay in replays.items()]}

    def describe(_: object) -> None:
        print_replays(replays)
        for hint in dict.fromkeys(replay["hint"] for replay in replays.values() if replay["hint"]):
            output.say((f"hint: {hint}", "cyan"))

    output.answer(all_branches if every else replays[ref], describe)
    return ok


def _print_verification(verification: "Verification") -> None:
    output.say(outcome_mark(verification["ok"]), f"{verification['objects']:,} objects checked")
    for problem in verification["damage"][:_MOST_DAMAGE]:
        output.say(one_line(problem, 300), indent=2)
    output.more(len(verification["damage"]) - _MOST_DAMAGE, indent=2)


@command()
def verify(
    accept_incomplete: Annotated[
        bool, typer.Option("--accept-incomplete", help="Accept a repository that was copied without its -wal file.")
    ] = False,
) -> bool:
    """Check that nothing in the repository is damaged or missing."""
    verification = typed(worldcode.verify(session.place, accept_incomplete=accept_incomplete))
    output.answer(verification, _print_verification)
    return verification["ok"]


def _answer_copied(rows: list["CopiedBranch"]) -> None:
    output.answer_table(
        rows,
        ["branch", "commit", "commits moved", "objects moved"],
        lambda row: [row["branch"], commit_id(row["commit"]), f"{row['commits']:,}", f"{row['objects']:,}"],
    )


@command()
def push(other: Other, branch_name: Only = None, name: Rename = None) -> None:
    """Copy branches to another repository. If there is none at that place, it is made."""
    _answer_copied(session.repo.push(other, branch_name, name=name))


@command()
def pull(other: Other, branch_name: Only = None, name: Rename = None) -> None:
    """Copy branches from another repository."""
    with worldcode.open(other) as source:  # as a push, so that a failure leaves no empty repository behind
        _answer_copied(source.push(session.place or "", branch_name, name=name))


def _print_machine(machine: "Machine") -> None:
    output.table([], [["python", machine["python"]], ["system", machine["system"]], ["sqlite", machine["sqlite"]]])
    rows: list[list[Part]] = [
        [("on", "green") if layer["on"] else ("off", "bold red"), name, layer["why"] or ""]
        for name, layer in machine["layers"].items()
    ]
    output.section("Sandbox", [], rows)


@command()
def doctor() -> None:
    """Show which layers of the sandbox work on this machine."""
    output.answer(typed(worldcode.doctor()), _print_machine)
