"""The command that says what a commit's artifacts are worth."""

import sys
from typing import Annotated, Any

import typer

from .. import run_output
from ..app import Ref, command, output, session
from ..output import Part, one_line

_MOST_STOPS, _MOST_CASES = 12, 40


def _spread(found: dict[str, Any]) -> str:
    if found["mean"] is None:
        return "-"
    ends = f" ({found['low']:.4g} to {found['high']:.4g})" if found["low"] is not None else ""
    asked = len(found["by_seed"])
    short = f", on {found['seeds']} of {asked} seeds" if found["seeds"] < asked else ""
    return f"{found['mean']:.4g}{ends}{short}"


def _scores(card: dict[str, Any]) -> None:
    calm, storms = card["performance"], card["resilience"]
    runs = [("performance", "in calm", calm)]
    runs += [("resilience", f"under {row['name']}", row) for row in storms["disturbances"]]
    runs += [("resilience", "under all, on average", storms)] * (len(storms["disturbances"]) > 1)
    rows: list[list[Part]] = [[title, where, _spread(row["score"]), _spread(row["gain"])] for title, where, row in runs]
    kept = "share of the calm score kept" if storms["disturbances"] else "the world has no @disturbance"
    rows += [
        ["resilience", kept, _spread(storms["kept"]), ""],
        ["novelty", "distance from earlier programs", _spread(card["novelty"]), ""],
        ["provenance", "share of worth that is verified", _spread(card["provenance"]["from_verified"]), ""],
    ]
    run_output.heading("Scorecard")
    output.table(["", "", "score", "gain over no artifacts"], rows, indent=2)


def _artifacts(card: dict[str, Any]) -> None:
    origin = card["provenance"]
    halted = f"; {origin['halted']} had halted" * bool(origin["halted"])
    run_output.heading(f"Artifacts: {origin['artifacts'] or 'none'} running{halted}")
    if not origin["artifacts"]:
        return
    output.say(
        f"Distinct programs: {origin['programs']}. Running a verified skill: {origin['verified']}.\n"
        f"Built by another than the author: {origin['built_by_others']}. "
        f"Outlived the author: {origin['outlived_authors']}.\n"
        f"A lineage has {origin['mean_revisions']:.1f} revisions by {origin['mean_authors']:.1f} authors, on average.",
        indent=2,
    )
    cells: list[list[Part]] = [
        [
            row["id"],
            row["kind"],
            one_line(row["site"], 40),
            (row["skill"], "yellow"),
            row["status"],
            _spread(row["worth"]),
        ]
        for row in sorted(card["artifacts"], key=lambda row: -(row["worth"]["mean"] or 0))
    ]
    output.table(["artifact", "kind", "site", "skill", "status", "lost when it is knocked out"], cells, indent=2)


def _case(row: dict[str, Any]) -> str:
    arm = {"all": "with every artifact", "none": "with no artifact"}.get(row["arm"], f"without {row['arm']}")
    return f"{arm}, under {row['disturbance'] or 'calm'}"


def _uncounted(rows: list[dict[str, Any]]) -> None:
    run_output.heading("What the scores lack")
    kinds = ("runs_with_no_score", "ticks_with_no_value", "ticks_counted_as_0")
    cells = [[_case(row), *(f"{row[kind]:,}" for kind in kinds)] for row in rows[:_MOST_CASES]]
    output.table(["", *(kind.replace("_", " ") for kind in kinds)], cells, indent=2)
    output.more(len(rows) - _MOST_CASES, indent=2)


def _stops(stops: list[dict[str, Any]]) -> None:
    run_output.heading(f"Runs that gave no score: {len(stops):,}. Each figure that needs one lacks that seed")
    for stop in stops[:_MOST_STOPS]:
        where = f"{_case(stop)}, seed {stop['seed']}, tick {stop['tick']}"
        output.say((f"{where}: {one_line(stop['problem'], 300)}", "red"), indent=2)
    output.more(len(stops) - _MOST_STOPS, indent=2)


def _scorecard(card: dict[str, Any]) -> None:
    output.say((f"Tick {card['tick']}, run on for {card['ticks']} ticks with no agents", "bold"))
    count = len(card["seeds"])
    over = (
        f"with 95% intervals over {count} held-out seeds" if count > 1 else "on one held-out seed, so with no intervals"
    )
    output.say((f"The mean of {one_line(card['metric'], 80)}, {over}.", "dim"))
    _scores(card)
    _artifacts(card)
    if card["uncounted"]:
        _uncounted(card["uncounted"])
    if card["stopped"]:
        _stops(card["stopped"])


@command()
def evaluate(
    ref: Ref = "main",
    metric: Annotated[str | None, typer.Option(help="What to judge by; else the metric named performance.")] = None,
    ticks: Annotated[int, typer.Option("--ticks", "-n", min=1, help="How long each run lasts.")] = 48,
    seeds: Annotated[int, typer.Option(min=1, help="How many held-out seeds.")] = 5,
    knockouts: Annotated[bool, typer.Option(help="Knock out each artifact in turn.")] = True,
) -> None:
    """Score a commit's artifacts, with no agents, under held-out disturbances."""
    from rich.progress import Progress

    with Progress(console=output.error_console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("evaluating", total=None)

        def draw(over: int, runs: int) -> None:
            bar.update(task, completed=over, total=runs)

        card = session.repo.evaluate(ref, metric=metric, ticks=ticks, seeds=seeds, knockouts=knockouts, progress=draw)
    output.answer(card, lambda: _scorecard(card))
