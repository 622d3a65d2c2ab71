"""`worldcode.new` and `worldcode.doctor`, which need no repository."""

import os
import platform
from pathlib import Path

from .result import Result


def new(folder: str | os.PathLike[str]) -> Result:
    """Start a scenario of your own in `folder`. Gives the `files` that it wrote."""
    from ..scenario import new_scenario

    return Result(files=[str(path) for path in new_scenario.create(Path(folder))])


def doctor() -> Result:
    """This machine's `python`, `system` and `sqlite`, and whether each of the sandbox's `layers` is on."""
    import sqlite3

    from ..engine import sandbox
    from ..engine.worker import Worker

    with sandbox.quietly(), Worker() as worker:
        layers = {name: {"on": why is None, "why": why} for name, why in worker.layers().items()}
    return Result(
        python=platform.python_version(), system=platform.platform(), sqlite=sqlite3.sqlite_version, layers=layers
    )
