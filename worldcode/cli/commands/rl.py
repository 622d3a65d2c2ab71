"""The commands that plan on a model of an environment, and that record trajectories to learn one from."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...protocol.errors import UsageError
from ...text.arguments import literal
from ..app import command, output, parameters, session

if TYPE_CHECKING:
    from ...api.branch import Branch

_Seed = Annotated[int, typer.Option(help="The first episode's seed; each next one is 1 more.")]
_Steps = Annotated[int, typer.Option(help="The most steps in an episode.")]
_Text = Annotated[bool, typer.Option("--text", help="Take observations as text, and not as JSON.")]
_Options = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="For gymnasium.make.")]
_ENV = "A Gymnasium environment's id, such as Taxi-v4."
_MOST_ROWS = 20


def _options(settings: list[str] | None) -> dict[str, Any]:
    return {name: literal(str(value)) for name, value in parameters(settings).items()}


def _model(name: str) -> "str | Branch":
    """A file, or else a branch, or else an example."""
    has_repository = session.place is not None or os.path.exists(".worldcode")
    if not os.path.exists(name) and has_repository and name in (row["name"] for row in session.repo.branches()):
        return session.repo.branch(name)
    return name


def _tell(found: dict[str, Any]) -> None:
    rows = found["episodes"]
    cells = [
        [str(row["seed"]), str(row["steps"]), f"{row['return']:g}", "done" if row["done"] else "cut short"]
        for row in rows[:_MOST_ROWS]
    ]
    output.table(["seed", "steps", "return", "end"], cells)
    output.more(len(rows) - _MOST_ROWS)
    output.say((f"{found['done']:,} of {len(rows):,} episodes done; mean return {found['mean_return']:.4g}", "bold"))
    output.say(
        "searches: {searches:,}; wrong predictions: {surprises:,}; faults in the model: {failures:,}".format(**found)
    )


@command()
def plan(
    model: Annotated[str, typer.Argument(help="A model of the environment: a file, a branch or an example's name.")],
    env: Annotated[str, typer.Option(help=_ENV)],
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 10,
    seed: _Seed = 0,
    steps: _Steps = 200,
    depth: Annotated[int, typer.Option(help="How many steps a search looks ahead; 1 is one-step lookahead.")] = 50,
    nodes: Annotated[int, typer.Option(help="The most beliefs that a search tries actions from.")] = 5_000,
    text: _Text = False,
    settings: _Options = None,
) -> None:
    """Play a Gymnasium environment by searching on a model of it."""
    from ...api import rl

    limits: dict[str, Any] = {"episodes": episodes, "seed": seed, "steps": steps, "depth": depth, "nodes": nodes}
    found = rl.plan(_model(model), env, text=text, options=_options(settings), **limits)
    output.answer(found, lambda: _tell(found))


@command()
def record(
    out: Annotated[Path, typer.Option("--out", "-o", help="The JSON Lines file to write.")],
    ref: Annotated[str | None, typer.Argument(help="With --agent: the history to read; else main.")] = None,
    env: Annotated[str | None, typer.Option(help=_ENV)] = None,
    agent: Annotated[str | None, typer.Option(help="Record what this agent saw and did in a run.")] = None,
    episodes: Annotated[int | None, typer.Option(help="How many to play; else 100.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first episode's seed; else 0.")] = None,
    steps: _Steps = 200,
    model: Annotated[
        str | None, typer.Option("--plan", metavar="MODEL", help="Plan on this; else act at random.")
    ] = None,
    explore: Annotated[float | None, typer.Option(help="With --plan: the share of random actions; else 0.2.")] = None,
    text: _Text = False,
    settings: _Options = None,
) -> None:
    """Write trajectories, from a Gymnasium environment or from one agent's view of a run."""
    from ...api import rl

    asked = {"episodes": episodes, "seed": seed, "explore": explore, "model": model and _model(model)}
    given: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    if env is not None and agent is None and ref is None:
        if explore is not None and model is None:
            raise UsageError("--explore goes with --plan", "without a model, every action is random")
        found = rl.record_env(env, out, steps=steps, text=text, options=_options(settings), **given)
    elif agent is not None and env is None:
        if given or settings:
            raise UsageError("--episodes, --seed, --plan, --explore and --set go with --env, and not with --agent")
        found = rl.record_agent(session.repo.branch_of(ref or "main"), agent, out, at=ref, steps=steps, text=text)
    else:
        raise UsageError("say what to record: either --env ID, or --agent NAME with a REF if it is not main")
    told = f"wrote {found['transitions']:,} transitions in {found['episodes']:,} episodes to {out}"
    output.answer(found, lambda: output.say(told))
