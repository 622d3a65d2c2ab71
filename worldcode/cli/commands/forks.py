"""Commands that fork a history."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import worldcode

from ...protocol.errors import UsageError
from .. import run_output
from ..app import Amend, Whole, Why, command, output, session, with_options_of
from ..progress import printing_aside

_AT = typer.Option(metavar="REF", help="Where to fork: a ref, or a tick of the branch.")
PatchFile = Annotated[Path | None, typer.Option("--patch", help="A patch. It is gated, and counts as approved.")]
Intervene = Annotated[str | None, typer.Option(metavar="CODE", help="Run once, as in 'world.treasury += 100'.")]
Silence = Annotated[list[str] | None, typer.Option(metavar="AGENT", help="This agent acts no more.")]
Remember = Annotated[list[str] | None, typer.Option(metavar="AGENT=TEXT", help="Give an agent this memory.")]
Forget = Annotated[
    list[str] | None,
    typer.Option(metavar="AGENT=TEXT", help="Remove the memory with this id, or all with these words."),
]
Replicate = Annotated[bool, typer.Option("--replicate", help="Ask models afresh, and reuse no replies.")]
Seed = Annotated[int | None, typer.Option(help="A new seed for all randomness.")]
Scenario = Annotated[Path | None, typer.Option(help="Take minds, models, limits and patch rules from this file.")]
Parent = Annotated[str | None, typer.Option("--branch", "-b", help="The branch to fork.")]


class Actions(StrEnum):
    recorded = "recorded"
    minds = "minds"


def _memories(option: str, given: list[str] | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for agent, equals, text in (pair.partition("=") for pair in given or ()):
        if not equals:
            raise UsageError(f"--{option} {agent} does not say who and what", f"write --{option} 'AGENT=TEXT'")
        found.setdefault(agent.strip(), []).append(text)
    return found


def _change(
    patch: PatchFile = None,
    whole: Whole = False,
    amend: Amend = False,
    message: Why = "",
    seed: Seed = None,
    intervene: Intervene = None,
    silence: Silence = None,
    remember: Remember = None,
    forget: Forget = None,
    replicate: Replicate = False,
    scenario: Scenario = None,
) -> dict[str, Any]:
    """How a fork differs from its parent."""
    return {
        **{"patch": patch, "whole": whole, "amend": amend, "why": message},
        **{"seed": seed, "intervene": intervene, "silence": silence or (), "replicate": replicate},
        **{"remember": _memories("remember", remember), "forget": _memories("forget", forget), "scenario": scenario},
    }


def _start(branch: str | None, at: str | None) -> tuple["worldcode.Branch", int | str | None]:
    is_tick = at is not None and at.isascii() and at.isdecimal() and len(at) < 7
    parent = session.repo.branch(branch or "main") if branch or at is None or is_tick else session.repo.branch_of(at)
    return parent, int(at) if at and is_tick else at


@command()
@with_options_of(_change)
def fork(change: dict[str, Any], name: str, at: Annotated[str | None, _AT] = None, branch: Parent = None) -> None:
    """Make a new branch from any commit, perhaps with a change."""
    parent, start = _start(branch, at)
    made = parent.fork(name, start, **change)
    if change["scenario"] is not None:  # it names a world, whose edits the fork does not take
        for notice in made.unused_edits():
            output.notice(notice)
    run_output.position(made, "forked ")


@command()
@with_options_of(_change)
def whatif(
    change: dict[str, Any],
    name: str,
    at: Annotated[str, _AT],
    actions: Annotated[
        Actions, typer.Option(help="Apply the recorded actions, or let minds choose anew.")
    ] = Actions.recorded,
    branch: Parent = None,
) -> None:
    """Fork with a change, relive the ticks, and see what differs."""
    parent, start = _start(branch, at)
    with printing_aside():
        result = parent.whatif(name, start or 0, actions=actions.value, **change)

    def tell() -> None:
        output.say((name, "bold"), f" is at tick {result['tick']}, commit ", (result["commit"][:12], "yellow"))
        run_output.divergence(
            result["divergence"], f"first difference from {parent.name}:", f"it went just as {parent.name} did"
        )
        for note in result["notes"]:
            output.say((note, "yellow"), indent=2)
        run_output.not_counted(result["uncounted"])
        if result["metrics"]:
            run_output.heading(f"Metrics at tick {result['compared_at']}, {parent.name} -> {name}")
            run_output.changes(result["metrics"])

    output.answer(result, tell)
