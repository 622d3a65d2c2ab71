"""Commands that check a repository or this machine, and that hand runs over."""

from typing import Annotated, Any

import typer

import worldcode

from .. import run_output
from ..app import Ref, command, output, session
from ..output import one_line

Other = Annotated[str, typer.Argument(metavar="REPOSITORY", help="The other repository's file or URL.")]
Only = Annotated[str | None, typer.Option("--branch", "-b", help="Only this branch; else all.")]
Rename = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Its name where it arrives.")]


@command()
def replay(
    ref: Ref = "main", every: Annotated[bool, typer.Option("--all", help="Replay every branch.")] = False
) -> bool:
    """Run a history again from tick 0, and compare every commit."""
    refs = [row["name"] for row in session.repo.branches()] if every else [ref]
    results = {name: session.repo.replay(name) for name in refs}
    ok = all(result.ok for result in results.values())
    whole = {"ok": ok, "branches": [{"branch": name, **result} for name, result in results.items()]}

    def tell() -> None:
        run_output.replays(results)
        for hint in dict.fromkeys(result.hint for result in results.values() if result.hint):
            output.say((f"hint: {hint}", "cyan"))

    output.answer(whole if every else results[ref], tell)
    return ok


@command()
def verify(
    accept_incomplete: Annotated[
        bool, typer.Option("--accept-incomplete", help="Go on with a file that was copied without its -wal.")
    ] = False,
) -> bool:
    """Check every stored object against its name."""
    result = worldcode.verify(session.place, accept_incomplete=accept_incomplete)

    def tell() -> None:
        output.say(("ok   ", "green") if result.ok else ("FAIL ", "bold red"), f"{result.objects:,} objects checked")
        for problem in result.damage[:50]:
            output.say(one_line(problem, 300), indent=2)
        output.more(len(result.damage) - 50, indent=2)

    output.answer(result, tell)
    return bool(result.ok)


def _moved(rows: list[dict[str, Any]]) -> None:
    cells = [
        [row["branch"], (row["commit"][:12], "yellow"), f"{row['commits']:,}", f"{row['objects']:,}"] for row in rows
    ]
    output.answer(rows, lambda: output.table(["branch", "commit", "commits moved", "objects moved"], cells))


@command()
def push(other: Other, branch: Only = None, name: Rename = None) -> None:
    """Copy what another repository lacks into it, or make one."""
    _moved(session.repo.push(other, branch, name=name))


@command()
def pull(other: Other, branch: Only = None, name: Rename = None) -> None:
    """Copy what this repository lacks from another."""
    with worldcode.open(other) as source:  # as a push, so that a failure leaves no empty repository behind
        _moved(source.push(session.place or "", branch, name=name))


@command()
def doctor() -> None:
    """Say which layers of the sandbox are on, on this machine."""
    machine = worldcode.doctor()

    def tell() -> None:
        output.table(["", ""], [[name, machine[name]] for name in ("python", "system", "sqlite")])
        run_output.heading("Sandbox")
        rows = [
            [("on", "green") if layer["on"] else ("off", "bold red"), name, layer["why"] or ""]
            for name, layer in machine.layers.items()
        ]
        output.table([""] * 3, rows, indent=2)

    output.answer(machine, tell)
