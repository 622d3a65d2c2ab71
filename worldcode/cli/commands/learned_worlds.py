"""The command that learns a program from trajectories."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import worldcode

from ...api.learned_worlds import described
from .. import run_output
from ..app import BaseUrl, BranchName, MaxCalls, MaxTokens, command, output, session
from ..output import Part, one_line

if TYPE_CHECKING:
    from ...api.learned_worlds import RoundRow

_COLUMNS = {"exact": "exact", "token_f1": "token F1", "token_f1_set": "set F1 (PatchWorld)"}
_COLUMNS |= {"reward": "reward", "done": "done", "failed": "failed"}
_TITLES = {"test_unseen": "test, not in train"}


def _round(row: "RoundRow") -> None:
    verdict = ("kept    ", "green") if row["kept"] else ("refused ", "red")
    output.say(verdict, (row["id"], "yellow"), " ", one_line(row["summary"], 300))


def _table(title: str, sections: dict[str, dict[str, Any]]) -> None:
    rows: list[list[Part]] = []
    for name, sides in sections.items():
        for side, label, style in (("model", "program", ""), ("baseline", "copy last", "dim")):
            found, lead = sides[side], ["", ""] if style else [name, f"{sides[side]['transitions']:,}"]
            if found["transitions"]:
                # Rounded down, so that 1.000 means all.
                figures = [f"{int(found[key] * 1000 + 1e-9) / 1000:.3f}" for key in _COLUMNS]
                rows.append([(cell, style) for cell in (*lead, label, *figures)])
    if rows:
        run_output.heading(title)
        output.table(["", "cases", "", *_COLUMNS.values()], rows, indent=2)


def _tell(found: dict[str, Any]) -> None:
    _table("One step", {_TITLES.get(name, name): sides for name, sides in found["scores"].items()})
    _table("Rollouts on test episodes", {f"step {row['steps']}": row for row in found["rollouts"]})
    for row in found["rounds"]:
        if row["broke"]:
            run_output.heading(f"Validation transitions that {row['id']} broke: {len(row['broke']):,}")
            for case in row["broke"]:
                output.say((f"{one_line(case['file'])}:{case['line']}: ", "dim"), described(case), indent=2)
    output.say()
    output.say("episodes: " + ", ".join(f"{count:,} {split}" for split, count in found["episodes"].items()))
    for note in found["notes"]:
        output.say(("note: ", "yellow"), note)
    kept, branch = sum(row["kept"] for row in found["rounds"]), shlex.quote(found["branch"])
    output.say(f"candidates kept: {kept} of {len(found['rounds'])}; model calls in this run: {found['calls']:,}")
    output.say(f"next: worldcode source {branch}, or worldcode review --branch {branch}")


@command()
def learn(
    trajectories: Annotated[Path, typer.Argument(help="JSON Lines: an episode a line, or a transition a line.")],
    model: Annotated[str | None, typer.Option(help="The model that writes the program.")] = None,
    base_url: BaseUrl = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="WORLD", help="Start from this file or ref, and repair it.")
    ] = None,
    about: Annotated[str, typer.Option(help="What the model should know of the environment.")] = "",
    rounds: Annotated[int, typer.Option(min=0, help="Candidates to ask for, at most; 0 only scores.")] = 15,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    reply_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply to allow.")] = None,
    branch: BranchName = "main",
) -> None:
    """Have a model write a program that predicts recorded trajectories."""
    options: dict[str, Any] = {"model": model, "base_url": base_url, "branch": branch, "start": start, "about": about}
    options |= {"rounds": rounds, "max_calls": max_calls, "max_tokens": max_tokens, "reply_tokens": reply_tokens}
    found = worldcode.learn(trajectories, session.place, progress=_round, **options)
    output.answer(found, lambda: _tell(found))
