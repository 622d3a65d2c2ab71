"""Commits as a list, or as a graph."""

from collections.abc import Mapping
from typing import Any

from ..protocol.history_rows import GraphRow, LogEntry
from .app import output
from .output import Part, one_line


def line(row: Mapping[str, Any]) -> list[Part]:
    first = row.get("first_tick", row["tick"])
    ticks = f"tick {row['tick']}" if first == row["tick"] else f"ticks {first}-{row['tick']}"
    kind = "" if row["kind"] == "tick" else f"{row['kind']}{' ' + row['proposal'] if row['kind'] == 'patch' else ''}: "
    names = f" ({', '.join(row['branches'])})" if row.get("branches") else ""
    program = (f" [program {row['program'][:8]}]" * (row["kind"] in ("setup", "patch") or bool(names)), "dim")
    return [
        (row["commit"][:12], "yellow"),
        f" {ticks}",
        (names, "bold green"),
        " ",
        (kind, "cyan"),
        one_line(row["summary"]),
        program,
    ]


def log(rows: list[LogEntry]) -> None:
    for row in rows:
        output.say(*line(row))


def graph(rows: list[GraphRow]) -> None:
    lanes: list[str | None] = []  # the commit that each is waiting for
    for row in rows:
        if row["commit"] not in lanes:
            lanes.append(row["commit"])
        mine = lanes.index(row["commit"])
        while lanes.count(row["commit"]) > 1:
            last = max(at for at, lane in enumerate(lanes) if lane == row["commit"])
            output.say(("| " * mine + "|" + "_|" * (last - mine - 1) + "/" + " /" * (len(lanes) - last - 1), "dim"))
            del lanes[last]
        output.say(("| " * mine, "dim"), "* ", ("| " * (len(lanes) - mine - 1), "dim"), *line(row))
        lanes[mine] = row["parent"]
        lanes = [lane for lane in lanes if lane is not None]
