"""Sweeps: arms times seeds, each run a branch."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from worldcode_library.errors import Busy

from ..experiments.sweeps import coordinator, preparation, results, worker_pools
from ..experiments.sweeps import design as designs
from ..history import export
from ..protocol.errors import HistoryError, Paused
from ..protocol.progress import SweepProgress
from ..report import page
from ..scenario import spending
from ..text.arguments import check_output, table_format, write_output
from . import sweep_chart
from .locations import Place
from .repository import Rows, open
from .result import Result
from .translation import translated

_WAIT = 3  # seconds for the sweep's own branch, which an abandoned run holds for a moment
_MOST_ON_A_PAGE = 500  # metrics and keys


def _save_table(file: Path, table: str, rows: Rows, repository: Path | None) -> None:
    export.save(file, export.render(table, rows, table_format(file)), repository)


@translated
def sweep(
    design: Place | Mapping[str, Any],
    repo: Place | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    trust: bool = False,
    out: Place | None = None,
    progress: Callable[[SweepProgress], None] | None = None,
    differences: Place | None = None,
    runs: Place | None = None,
) -> Result:
    """Do each run that `design`, a TOML file or the same keys as a dict, still lacks. Gives `metrics` and `runs`.

    With `out`, the table and chart are also written there as one HTML file. `differences` and `runs` name .csv or
    .jsonl files for the table and for each run's metrics. If runs are left, as when the budget is spent, it raises
    Paused, whose `details` are the result so far.
    """
    read = designs.read(design)
    found = preparation.find_source(read)
    options = preparation.Options(
        model, base_url, spending.budget(calls=max_calls, tokens=max_tokens, cost=max_cost), trust
    )
    with ExitStack() as stack:
        pool = stack.enter_context(worker_pools.open_pool(workers, scheduler))
        store = stack.enter_context(open(repo, create=found is not None))._store
        if out is not None:
            check_output(Path(out), store.file)
        try:
            stack.enter_context(store.hold(read.name, _WAIT))
        except Busy:
            raise HistoryError(f"another process is running the sweep or branch {read.name}", "wait for it") from None
        prepared = preparation.Preparation(store, read, found, options)
        prepared.record()
        jobs = prepared.jobs()
        result = results.gather(
            store, jobs, coordinator.play_all(store, pool, jobs, progress), prepared.scripted_arms()
        )
    if out is not None:
        groups, more = sweep_chart.by_metric(result["metrics"], _MOST_ON_A_PAGE)
        shown = {"groups": groups, "more": more, "amiss": sweep_chart.amiss(result["runs"])}
        write_output(Path(out), page.render("sweep.html", {**result, **shown}))
    if differences is not None:
        _save_table(Path(differences), "differences", results.tidy_differences(result), store.file)
    if runs is not None:
        _save_table(Path(runs), "runs", results.tidy_runs(result["runs"]), store.file)
    if left := [run for run in result["runs"] if run["status"] in ("paused", "waiting")]:
        first = next(run for run in left if run["status"] == "paused")
        paused = Paused(f"{len(left):,} of {len(jobs):,} runs are left: {first['reason']}", first["hint"] or "")
        paused.details = {**result}
        raise paused
    return Result(result)
