"""What worldcode adds to a model's own time, against scripted replies."""

import json
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

from .scripted_server import scripted_server
from .timing import ROUNDS, Row, start

_MARKET = Path(__file__).parents[1] / "examples" / "market" / "world.py"


def planning() -> Iterator[Row]:
    """Each plan lasts one tick, so every agent plans in every tick. The first, which includes start-up, is left out."""
    Path("scenario.toml").write_text(f"world = {json.dumps(str(_MARKET))}\nconcurrency = 100")
    stamps: list[tuple[float, float]] = []
    with scripted_server("work", 0.2) as url:
        summary = start("scenario.toml", residents=100).run(
            ROUNDS + 1,
            model="scripted",
            base_url=url,
            progress=lambda _: stamps.append((time.perf_counter(), time.process_time())),
        )
    if not summary.calls == summary.ok == 100 * (ROUNDS + 1):
        raise AssertionError("each agent must make one call, and take one action, in each tick")
    wall, cpu = (median(later - earlier for earlier, later in pairwise(clock)) for clock in zip(*stamps, strict=True))
    figure = f"{wall:.2f} s a tick (the host's CPU: {cpu:.2f} s)"
    yield Row("100 agents plan and commit, with 200 ms scripted replies", figure, "<= 0.5 s", wall <= 0.5)
