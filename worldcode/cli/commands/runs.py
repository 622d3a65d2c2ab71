"""Commands that start and run histories."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import worldcode

from ...protocol.errors import UsageError
from .. import review_output, run_output
from ..app import (
    BaseUrl,
    BranchName,
    Effort,
    MaxCalls,
    MaxCost,
    MaxTokens,
    Model,
    Settings,
    Trust,
    command,
    output,
    parameters,
    session,
)
from ..progress import showing

Source = Annotated[str, typer.Argument(help="A .py world, a .toml scenario, a folder with one, or an example's name.")]
Seed = Annotated[int | None, typer.Option(help="The seed of all randomness.")]


class Others(StrEnum):
    idle = "idle"
    minds = "minds"


@command()
def demo(model: Model = None, base_url: BaseUrl = None) -> None:
    """Watch a town pass a law, with no key or network."""
    from ..demo import play

    output.answer(play(model, base_url), lambda: None)


@command()
def new(folder: Path) -> None:
    """Start a scenario of your own in a new folder."""
    scenario = worldcode.new(folder)
    steps = f"cd {shlex.quote(str(folder))}\nworldcode check\nworldcode init\nworldcode run --ticks 20"
    output.answer(scenario, lambda: output.say(f"made {' and '.join(scenario.files)}. Next:\n{steps}"))


@command()
def check(source: Source = ".", seed: Seed = None, settings: Settings = None, effort: Effort = None) -> bool:
    """Put a world through the gate, with no repository."""
    report = worldcode.check(source, seed=seed, params=parameters(settings), effort=effort)
    output.answer(report, lambda: review_output.stages(report["stages"]))
    return bool(report["ok"])


@command()
def init(source: Source = ".", seed: Seed = None, settings: Settings = None, branch: BranchName = "main") -> None:
    """Make a repository, and commit tick 0."""
    session.opened = worldcode.init(source, session.place, seed=seed, params=parameters(settings), branch=branch)
    run_output.position(
        session.repo.branch(branch),
        f"{session.repo.location} has the branch ",
        state_hash=session.repo.state_hash(branch),
    )


@command()
def run(
    ticks: Annotated[int, typer.Option("--ticks", "-n", min=0, help="How many more ticks to run.")],
    actions: Annotated[Path | None, typer.Option(help="JSON Lines of tick, agent, action and args.")] = None,
    others: Annotated[Others | None, typer.Option(help="What agents with no line in --actions do.")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    play: Annotated[list[str] | None, typer.Option(metavar="AGENT", help="Play this agent yourself.")] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what the run would cost.")] = False,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    trust: Trust = False,
    branch: BranchName = "main",
) -> None:
    """Run more ticks."""
    line = session.repo.branch(branch)
    for notice in line.unused_edits():
        output.notice(notice)
    if estimate:
        if actions or others or play:
            hint = "leave out --actions, --others and --play; with them, a run costs no more than that"
            raise UsageError("--estimate reckons a run in which the scenario's minds play every agent", hint)
        found = line.estimate(ticks, model=model, base_url=base_url)
        return output.answer(found, lambda: run_output.estimate(found))
    options: dict[str, Any] = {"actions": actions, "others": others and others.value, "play": play or ()}
    options |= {"max_calls": max_calls, "max_tokens": max_tokens, "max_cost": max_cost}
    with showing(ticks, not (play or line.asks_a_person)) as progress:
        summary = line.run(ticks, model=model, base_url=base_url, trust=trust, progress=progress, **options)
    output.answer(summary, lambda: run_output.summary(summary))
