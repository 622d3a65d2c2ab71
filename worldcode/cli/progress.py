"""Shows on stderr how a run or a sweep is going: its tick, calls, spend and time left."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from datetime import timedelta
from typing import TYPE_CHECKING

from ..protocol.errors import Paused
from ..text.invisible import printable
from .app import output
from .output import one_line
from .run_output import spend

if TYPE_CHECKING:
    from ..protocol.progress import Progress, SweepProgress

_LOG_EVERY = 15  # seconds, where stderr is a file or a person shares the terminal


def _words(lead: str, now: "Progress | SweepProgress") -> str:
    spent = f"{spend(now.calls, now.tokens, now.cost)}, " * bool(now.calls)
    left = "starting" if now.seconds_left is None else f"{timedelta(seconds=round(now.seconds_left))} left"
    return f"{lead}: {spent}{left}"


def _warn(now: "Progress") -> None:
    for flag in now.flags if now.calls and now.ticks_left else ():  # while it can still save money
        print(f"flagged at tick {flag['tick']}: {printable(one_line(flag['text'], 300))}", file=sys.stderr)


def printing_aside() -> AbstractContextManager[object]:
    """What a user's class prints goes to stderr, as a world's does, so that stdout holds the answer alone."""
    return redirect_stdout(sys.stderr)


@contextmanager
def _display(has_the_terminal: bool) -> Iterator[Callable[[int, int, str, bool], None]]:
    """Gives a function of the ticks done, the ticks left, some words, and whether money is being spent."""
    if not (has_the_terminal and sys.stderr.isatty()):
        last, has_spoken = time.monotonic(), False

        def log(done: int, left: int, words: str, is_spending: bool) -> None:
            nonlocal last, has_spoken
            if time.monotonic() - last >= _LOG_EVERY or (is_spending and left and not has_spoken):
                last, has_spoken = time.monotonic(), True
                print(words, file=sys.stderr)

        yield log
        return
    from rich import progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=output.error_console, transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, left, words, _: bar.update(task, completed=done, total=done + left, description=words)


@contextmanager
def showing(ticks: int, has_the_terminal: bool) -> Iterator[Callable[["Progress"], None]]:
    """If the run pauses, it also says how far that got, and at what cost."""
    try:
        with _display(has_the_terminal) as show, printing_aside():

            def tell(now: "Progress") -> None:
                _warn(now)
                show(ticks - now.ticks_left, now.ticks_left, _words(f"tick {now.tick}", now), now.calls > 0)

            yield tell
    except Paused as paused:
        if "ticks_left" in (at := paused.details):
            spent = f"; this run made {spend(at['calls'], at['tokens'], at['cost'])}" * bool(at["calls"])
            print(f"{at['branch']} stays at tick {at['tick']}, with {at['ticks_left']:,} to go{spent}", file=sys.stderr)
        raise


@contextmanager
def showing_sweep() -> Iterator[Callable[["SweepProgress"], None]]:
    with _display(True) as show:

        def tell(now: "SweepProgress") -> None:
            lead = f"{now.runs:,} of {now.runs + now.runs_left:,} runs" + f", {now.failed:,} failed" * bool(now.failed)
            show(now.ticks, now.ticks_left, _words(lead, now), now.calls > 0)

        yield tell
