"""Commands that start, run and fork histories."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import worldcode

from ..wire.errors import UsageError
from . import reports
from .app import (
    BaseUrl,
    BranchName,
    Effort,
    MaxCalls,
    MaxCost,
    MaxTokens,
    Model,
    Settings,
    Trust,
    Why,
    command,
    output,
    parameters,
    session,
)
from .progress import printing_aside, showing

Source = Annotated[str, typer.Argument(help="A .py world, a .toml scenario, a folder with one, or an example's name.")]
Seed = Annotated[int | None, typer.Option(help="The seed of all randomness.")]
At = Annotated[str | None, typer.Option(metavar="REF", help="Where to fork: a ref, or a tick of the branch.")]
PatchFile = Annotated[Path | None, typer.Option("--patch", help="A patch. It is gated, and counts as approved.")]
Whole = Annotated[bool, typer.Option("--whole", help="The patch is the whole edited file.")]
Amend = Annotated[bool, typer.Option("--amend", help="Allow changes to what is protected.")]
Intervene = Annotated[str | None, typer.Option(metavar="CODE", help="Run once, as in 'world.treasury += 100'.")]
Silence = Annotated[list[str] | None, typer.Option(metavar="AGENT", help="This agent acts no more.")]
Remember = Annotated[list[str] | None, typer.Option(metavar="AGENT=TEXT", help="Give an agent this memory.")]
Forget = Annotated[
    list[str] | None,
    typer.Option(metavar="AGENT=TEXT", help="Remove the memory with this id, or all with these words."),
]
Replicate = Annotated[bool, typer.Option("--replicate", help="Ask models afresh, and reuse no replies.")]


class Others(StrEnum):
    idle = "idle"
    minds = "minds"


class Actions(StrEnum):
    recorded = "recorded"
    minds = "minds"


@command()
def demo(model: Model = None, base_url: BaseUrl = None) -> None:
    """Watch a town pass a law, with no key or network."""
    from .demo import Demo

    result = Demo(model, base_url).play()
    output.answer(result, lambda: None)


@command()
def new(folder: Path) -> None:
    """Start a scenario of your own in a new folder."""
    templates = [Path(__file__).with_name("scaffold") / name for name in ("world.py", "scenario.toml")]
    made = [folder / template.name for template in templates]
    for path in made:
        if path.exists():
            raise UsageError(f"{path} already exists", "name a new folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for template, path in zip(templates, made, strict=True):
            path.write_bytes(template.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    steps = f"cd {shlex.quote(str(folder))}\nworldcode check .\nworldcode init .\nworldcode run --ticks 20"
    output.answer({"files": list(map(str, made))}, lambda: output.say(f"made {made[0]} and {made[1]}. Next:\n{steps}"))


@command()
def check(source: Source, seed: Seed = None, settings: Settings = None, effort: Effort = None) -> bool:
    """Put a world through the gate, with no repository."""
    report = worldcode.check(source, seed=seed, params=parameters(settings), effort=effort)
    output.answer(report, lambda: reports.stages(report["stages"]))
    return bool(report["ok"])


def _announce(branch: "worldcode.Branch", lead: str, **more: Any) -> None:
    where = {"branch": branch.name, "tick": branch.tick, "commit": branch.commit, **more}
    output.answer(
        where,
        lambda: output.say(
            lead, (branch.name, "bold"), f" at tick {branch.tick}, commit ", (branch.commit[:12], "yellow")
        ),
    )


@command()
def init(source: Source, seed: Seed = None, settings: Settings = None, branch: BranchName = "main") -> None:
    """Make a repository, and commit tick 0."""
    session.opened = worldcode.init(source, session.place, seed=seed, params=parameters(settings), branch=branch)
    _announce(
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
    if estimate:
        found = line.estimate(ticks, model=model, base_url=base_url)
        return output.answer(found, lambda: reports.estimate(found))
    options: dict[str, Any] = {"actions": actions, "others": others and others.value, "play": play or ()}
    options |= {"max_calls": max_calls, "max_tokens": max_tokens, "max_cost": max_cost}
    with showing(ticks, not (play or line._run().settings.scenario.asks_a_person)) as progress:
        summary = line.run(ticks, model=model, base_url=base_url, trust=trust, progress=progress, **options)
    output.answer(summary, lambda: reports.summary(summary))


def _memories(option: str, given: list[str] | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for agent, equals, text in (pair.partition("=") for pair in given or ()):
        if not equals:
            raise UsageError(f"--{option} {agent} does not say who and what", f"write --{option} 'AGENT=TEXT'")
        found.setdefault(agent.strip(), []).append(text)
    return found


def _change(given: dict[str, Any]) -> dict[str, Any]:
    """Of a command's arguments, those that say how a fork differs from its parent."""
    same = {name: given[name] for name in ("patch", "whole", "amend", "seed", "intervene", "replicate")}
    memories = {name: _memories(name, given[name]) for name in ("remember", "forget")}
    return {**same, **memories, "why": given["message"], "silence": given["silence"] or ()}


def _start(branch: str | None, at: str | None) -> tuple["worldcode.Branch", int | str | None]:
    is_tick = at is not None and at.isascii() and at.isdecimal() and len(at) < 7
    parent = session.repo.branch(branch or "main") if branch or at is None or is_tick else session.repo.branch_of(at)
    return parent, int(at) if at and is_tick else at


@command()
def fork(
    name: str,
    at: At = None,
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
    scenario: Annotated[Path | None, typer.Option(help="Take minds, models and patch rules from this file.")] = None,
    branch: Annotated[str | None, typer.Option("--branch", "-b", help="The branch to fork.")] = None,
) -> None:
    """Make a new branch from any commit, perhaps with a change."""
    parent, start = _start(branch, at)
    made = parent.fork(name, start, scenario=scenario, **_change(locals()))
    _announce(made, "forked ")


@command()
def whatif(
    name: str,
    at: Annotated[str, typer.Option(metavar="REF", help="Where to fork: a ref, or a tick of the branch.")],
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
    actions: Annotated[
        Actions, typer.Option(help="Apply the recorded actions, or let minds choose anew.")
    ] = Actions.recorded,
    branch: Annotated[str | None, typer.Option("--branch", "-b", help="The branch to compare with.")] = None,
) -> None:
    """Fork with a change, relive the ticks, and see what differs."""
    parent, start = _start(branch, at)
    with printing_aside():
        result = parent.whatif(name, start or 0, actions=actions.value, **_change(locals()))

    def tell() -> None:
        output.say((name, "bold"), f" is at tick {result['tick']}, commit ", (result["commit"][:12], "yellow"))
        reports.divergence(
            result["divergence"], f"first difference from {parent.name}:", f"it went just as {parent.name} did"
        )
        for note in result["notes"]:
            output.say((note, "yellow"), indent=2)
        if result["metrics"]:
            reports.heading(f"Metrics at tick {result['compared_at']}, {parent.name} -> {name}")
            reports.changes(result["metrics"])

    output.answer(result, tell)
