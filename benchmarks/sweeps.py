"""What a second worker gains, on local processes and on Dask with PostgreSQL."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import worldcode

from .timing import Row, paired, seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its private servers

_DESIGN = {"source": "market", "params": {"residents": 500}, "ticks": 60, "seeds": 8, "arms": {"usual": {}}}
_names = count()


def _gain(work: str, **where: Any) -> Row:
    def sweep(workers: int) -> float:
        return seconds(lambda: worldcode.sweep(_DESIGN | {"name": f"s{next(_names)}"}, workers=workers, **where))

    ratio, one, two = paired(lambda: sweep(1), lambda: sweep(2))
    return Row(f"2 workers against 1, {work}", f"{ratio:.2f}x ({one:.1f} and {two:.1f} s)", ">= 1.5x", ratio >= 1.5)


def workers() -> Iterator[Row]:
    """Whole sweeps of 8 runs, with the start of their workers and the table."""
    from support.dask_cluster import DaskCluster
    from support.postgres_server import PostgresServer

    yield _gain("local processes and SQLite")
    with PostgresServer(durable=True) as server, DaskCluster(Path.cwd()) as cluster:
        yield _gain("Dask and PostgreSQL", repo=server.place(), scheduler=cluster.start_workers().address)
