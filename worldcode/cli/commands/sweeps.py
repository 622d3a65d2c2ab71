"""The command that runs arms over seeds, and its table and chart."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import worldcode

from ...api.sweep_chart import Bar, amiss, by_metric
from ...protocol.comparison_rows import SweepRun
from ...protocol.errors import Paused, UsageError
from .. import run_output
from ..app import BaseUrl, MaxCalls, MaxCost, MaxTokens, Trust, command, output, session
from ..output import Part, one_line, shown
from ..progress import showing_sweep

_WIDTH, _MOST_METRICS, _MOST_RUNS = 21, 40, 20
_PAGES, _TABLES = (".html", ".htm"), (".csv", ".jsonl", ".ndjson")


def _drawn(bar: Bar | None) -> Part:
    if bar is None:
        return ""
    zero, mean, low, high = (round(place * (_WIDTH - 1)) for place in bar[:4])
    cells = ["-" if low <= at <= high else "." for at in range(_WIDTH)]
    cells[zero] = "+" if low <= zero <= high else "|"
    cells[mean] = "o"
    return "".join(cells), "bold" if bar.is_clear else "dim"


def _signed(value: float) -> str:
    return "+" * (value > 0) + shown(value)


def _differences(result: dict[str, Any]) -> None:
    groups, more = by_metric(result["metrics"], _MOST_METRICS)
    cells: list[list[Part]] = [
        [
            (one_line(row["metric"], 60) * (row["arm"] == result["control"]), "bold"),
            row["arm"],
            "-" if row["mean"] is None else shown(row["mean"]),
            "" if row["difference"] is None else _signed(row["difference"]),
            "" if row["low"] is None or row["high"] is None else f"{_signed(row['low'])} to {_signed(row['high'])}",
            str(row["runs" if row["arm"] == result["control"] else "seeds"]),
            _drawn(bar),
            (row["note"], "yellow"),
        ]
        for group in groups
        for row, bar in group
    ]
    if cells:
        output.table(["at the last tick", "arm", "mean", "difference", "95% interval", "seeds", "", ""], cells)
    else:
        output.say("No finished run has a @metric.")
    output.more(more, "--json and a table from --out have every row")


def _amiss(runs: list[SweepRun]) -> None:
    found = [run for run in amiss(runs) if run["status"] != "waiting"]
    cells: list[list[Part]] = [
        [
            f"{run['arm']}, seed {run['seed']}",
            (run["status"], "red" if run["status"] == "failed" else "yellow"),
            one_line(run["reason"] or f"with {run['faults']:,} actions that faulted", 300),
        ]
        for run in found[:_MOST_RUNS]
    ]
    if cells:
        run_output.heading("Runs that need a look. Degenerate ones count above, and unfinished ones do not")
        output.table(["", "", ""], cells, indent=2)
    output.more(len(found) - _MOST_RUNS, "--runs and --json have them all", indent=2)
    for hint in list(dict.fromkeys(run["hint"] for run in found if run["status"] == "failed" and run["hint"]))[:3]:
        output.say((f"hint: {one_line(hint, 300)}", "cyan"), indent=2)


def _tell(result: dict[str, Any]) -> None:
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(r["status"] for r in result["runs"]).items())
    start = f"tick {result['tick']:,} (commit {result['start'][:12]})" if result["start"] else "setup"
    output.say(
        (result["name"], "bold"), f": {len(result['runs']):,} runs of {result['ticks']:,} ticks from {start}: {counts}"
    )
    if result["calls"]:
        output.say(run_output.spend(result["calls"], result["tokens"], result["cost"]))
    if scripted := result["scripted"]:
        where = "" if scripted == result["arms"] else f" in {one_line(', '.join(scripted), 200)}"
        output.say((f"Every agent was scripted{where}.", "dim"))
    output.say()
    _differences(result)
    run_output.not_counted(result["uncounted"])
    _amiss(result["runs"])
    output.say()
    output.say((f"Each run is a branch, named {result['name']}/ARM/SEED.", "dim"))


@command()
def sweep(
    design: Annotated[Path, typer.Argument(help="A .toml file of arms, seeds and ticks.")],
    workers: Annotated[int | None, typer.Option(min=1, help="How many runs at once; else one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write the differences: .html with a chart, .csv or .jsonl.")
    ] = None,
    runs: Annotated[Path | None, typer.Option(help="Write each run's metrics: .csv or .jsonl.")] = None,
    model: Annotated[str | None, typer.Option(help="Let this model play every agent, in arms that name none.")] = None,
    base_url: BaseUrl = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    trust: Trust = False,
) -> bool:
    """Run arms over many seeds, each run a branch, and compare them. Run it again to resume."""
    for file, endings in ((out, _PAGES + _TABLES), (runs, _TABLES)):
        if file and (file.suffix.lower() not in endings or not file.parent.is_dir()):
            raise UsageError(
                f"cannot write {file}", f"name a file in a folder that exists, ending in {', '.join(endings)}"
            )
    page = out if out and out.suffix.lower() in _PAGES else None
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "model": model, "base_url": base_url}
    options |= {"max_calls": max_calls, "max_tokens": max_tokens, "max_cost": max_cost, "trust": trust, "out": page}
    options |= {"differences": None if page else out, "runs": runs}
    try:
        with showing_sweep() as progress:
            result = worldcode.sweep(design, session.place, progress=progress, **options)
    except Paused as paused:
        if "runs" in paused.details and not output.as_json:
            _tell(paused.details)
        raise
    output.answer(result, lambda: _tell(result))
    return bool(result["ok"])
