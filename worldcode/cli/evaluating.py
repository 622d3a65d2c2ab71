"""The command that says what a commit's artifacts are worth."""

from typing import Annotated, Any

import typer

from . import reports
from .app import Ref, command, output, session
from .output import Part, one_line


def _spread(found: dict[str, Any]) -> str:
    if found["mean"] is None:
        return "-"
    return f"{found['mean']:.4g}" + (
        f" ({found['low']:.4g} to {found['high']:.4g})" if found["low"] is not None else ""
    )


def _scorecard(card: dict[str, Any]) -> None:
    output.say((f"Tick {card['tick']}, run on for {card['ticks']} ticks with no agents", "bold"))
    output.say((f"The mean of {card['metric']}, with 95% intervals over {len(card['seeds'])} held-out seeds.", "dim"))
    calm, storms, origin = card["performance"], card["resilience"], card["provenance"]
    rows: list[list[Part]] = [["performance", "in calm", _spread(calm["score"]), _spread(calm["gain"])]]
    rows += [
        ["resilience", f"under {row['name']}", _spread(row["score"]), _spread(row["gain"])]
        for row in storms["disturbances"]
    ]
    kept = "share of the calm score that is kept" if storms["disturbances"] else "the world has no @disturbance"
    rows += [["resilience", kept, _spread(storms["kept"]), ""]]
    rows += [["novelty", "distance from earlier programs, 0 to 1", _spread(card["novelty"]), ""]]
    rows += [["provenance", "share of the artifacts' worth that is verified", _spread(origin["from_verified"]), ""]]
    reports.heading("Scorecard")
    output.table(["", "", "score", "gain over no artifacts"], rows, indent=2)
    reports.heading(f"{origin['artifacts']} artifacts run {origin['programs']} programs")
    if origin["artifacts"]:
        output.say(
            f"{origin['verified']} run a verified skill, {origin['built_by_others']} were built by another than its author, "
            f"and {origin['outlived_authors']} have outlived that author.\n"
            f"A lineage has {origin['mean_revisions']:.1f} revisions by {origin['mean_authors']:.1f} authors, on average.",
            indent=2,
        )
        ranked = sorted(card["artifacts"], key=lambda row: -(row["worth"]["mean"] or 0))
        cells: list[list[Part]] = [
            [r["id"], r["kind"], r["site"], (r["skill"], "yellow"), r["status"], _spread(r["worth"])] for r in ranked
        ]
        output.table(["artifact", "kind", "site", "skill", "status", "lost when it is knocked out"], cells, indent=2)
    for stop in card["stopped"][:12]:
        where = f"with {stop['arm']} under {stop['disturbance'] or 'calm'}, seed {stop['seed']} stopped at tick {stop['tick']}"
        output.say((f"left out: {where}: {one_line(stop['problem'], 300)}", "red"))


@command()
def evaluate(
    ref: Ref = "main",
    metric: Annotated[str | None, typer.Option(help="What to judge by; else the metric named performance.")] = None,
    ticks: Annotated[int, typer.Option("--ticks", "-n", min=1, help="How long each run lasts.")] = 48,
    seeds: Annotated[int, typer.Option(min=1, help="How many held-out seeds.")] = 5,
    knockouts: Annotated[bool, typer.Option(help="Knock out each artifact in turn.")] = True,
) -> None:
    """Score a commit's artifacts, with no agents, under held-out disturbances."""
    card = session.repo.evaluate(ref, metric=metric, ticks=ticks, seeds=seeds, knockouts=knockouts)
    output.answer(card, lambda: _scorecard(card))
