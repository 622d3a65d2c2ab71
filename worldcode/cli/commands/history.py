"""Commands that read history and change nothing."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...protocol.history_rows import WhyRow
from ...text.arguments import table_format
from ...text.differences import differences
from .. import log_output, run_output
from ..app import Ref, Since, command, output, session
from ..output import Part, shown


@command()
def state(ref: Ref = "main") -> None:
    """Print the true state, as JSON."""
    output.json(session.repo.state(ref))


@command()
def view(agent: str, ref: Ref = "main") -> None:
    """Print what one agent sees, as JSON."""
    output.json(session.repo.view(agent, ref))


@command()
def source(ref: Ref = "main") -> None:
    """Print the world's program."""
    text = session.repo.source(ref)
    output.answer({"commit": session.repo.resolve(ref), "source": text}, lambda: output.text(text))


@command()
def log(
    ref: Ref = "main",
    graph: Annotated[bool, typer.Option("--graph", help="Draw every branch.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Show only the newest.")] = None,
) -> None:
    """List commits, newest first."""
    if graph:
        rows = session.repo.graph()[:limit]
        output.answer(rows, lambda: log_output.graph(rows))
    else:
        entries = session.repo.log(ref, limit=limit)
        output.answer(entries, lambda: log_output.log(entries))


@command()
def branches() -> None:
    """List the branches."""
    rows = session.repo.branches()
    cells: list[list[Part]] = [
        [row["name"], str(row["tick"]), (row["commit"][:12], "yellow"), row["program"][:8], row["forked_from"] or ""]
        for row in rows
    ]
    output.answer(rows, lambda: output.table(["branch", "tick", "commit", "program", "forked from"], cells))


def _listed(title: str, headings: list[str], rows: list[list[Part]]) -> None:
    if rows:
        run_output.heading(title)
        output.table(headings, rows[:40], indent=2)
        output.more(len(rows) - 40, indent=2)


def _sections(program: str, **changed: list[dict[str, Any]]) -> None:
    if program:
        run_output.heading("Program")
        output.diff(program, indent=2)
    for title, rows in changed.items():
        if rows:
            run_output.heading(title.capitalize())
            run_output.changes(rows)


@command()
def show(ref: Ref = "main") -> None:
    """Show one commit: its actions, events, changes and metrics."""
    found = session.repo.show(ref)

    def tell() -> None:
        output.say(*log_output.line(found))
        _listed(
            "Inputs",
            ["", ""],
            [[given["kind"], shown({k: v for k, v in given.items() if k != "kind"}, 300)] for given in found["inputs"]],
        )
        actions = [
            [row["agent"], row["action"], shown(row["args"]) * bool(row["args"]), row["status"], row["reason"] or ""]
            for row in found["actions"]
        ]
        _listed("Actions", ["agent", "action", "args", "outcome", ""], actions)
        _listed(
            "Events",
            ["by", "to", "text"],
            [
                [row["by"], "everyone" if row["to"] is None else ", ".join(row["to"]), row["text"]]
                for row in found["events"]
            ],
        )
        _sections(found["diff"], state=found["changes"])
        _listed("Metrics", ["", ""], [[name, shown(value)] for name, value in found["metrics"].items()])

    output.answer(found, tell)


@command()
def diff(old: Ref, new: Ref) -> None:
    """Compare two commits: program, metrics and state."""
    found = session.repo.diff(old, new)

    def tell() -> None:
        same = not (found["diff"] or found["changes"] or found["metrics"])
        output.say(
            f"{old} (tick {found['old']['tick']}) -> {new} (tick {found['new']['tick']})", ": no differences" * same
        )
        _sections(found["diff"], metrics=found["metrics"], state=found["changes"])

    output.answer(found, tell)


def _narrowed(write: WhyRow) -> str:
    """Of a write to a large value, the part that changed."""
    parts = list(differences(write["old"], write["new"])) if "old" in write and "new" in write else []
    if len(parts) == 1 and parts[0]["path"]:
        return f"{parts[0]['path']}: {run_output.change(parts[0])}"
    if len(parts) > 1 and any(
        len(shown(write.get(side), 61)) > 60 for side in ("old", "new")
    ):  # both would be cut alike
        return f"{parts[0]['path']}: {run_output.change(parts[0])}, and {len(parts) - 1:,} more"
    return run_output.change(write)


@command()
def why(
    path: Annotated[str, typer.Argument(help="Such as residents.r3.cash.")], ref: Ref = "main", since: Since = 0
) -> None:
    """List each write to a value, with its tick, call, actor and line."""
    rows = session.repo.why(path, ref, since=since)
    cells: list[list[Part]] = [
        [
            str(row["tick"]),
            _narrowed(row),
            row["call"],
            row["actor"] or "",
            row["adjudicator"],
            row["program"][:8],
            f"{row['file']}:{row['line']}" if row["line"] else "",
            (row["code"], "dim"),
        ]
        for row in rows
    ]
    headings = ["tick", "change", "call", "actor", "by", "program", "line", ""]
    span = f" since tick {since}" if since else ""
    nothing = f"nothing wrote {path}{span}; it keeps its earlier value or its default"
    output.answer(rows, lambda: output.table(headings, cells) if rows else output.say(nothing))


@command()
def measure(
    file: Annotated[Path, typer.Argument(help="A file of @metric functions.")], ref: Ref = "main", since: Since = 0
) -> None:
    """Evaluate new metrics over past ticks."""
    rows = session.repo.measure(file, ref, since=since)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([shown(row[name]) if name in row else "(absent)" for name in columns] for row in rows)
    output.answer(rows, lambda: output.table(columns, list(cells)))


@command()
def find(
    condition: Annotated[str, typer.Argument(help="Such as 'world.treasury < 500'.")],
    ref: Ref = "main",
    since: Since = 0,
) -> bool:
    """Find the first tick at which a condition holds."""
    found = session.repo.find(condition, ref, since=since)
    words = f"first at tick {found['tick']}, commit {found['commit'][:12]}" if found else "it holds at no tick"
    output.answer(found or {"tick": None, "commit": None}, lambda: output.say(words))
    return found is not None


@command()
def export(
    table: Annotated[str, typer.Argument(help="metrics, events, actions, rulings, exchanges or flags.")],
    ref: Ref = "main",
    format: Annotated[str | None, typer.Option(help="csv or jsonl; else by the file's name, else csv.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write to this file.")] = None,
) -> None:
    """Write a table as tidy CSV or JSON Lines."""
    import json

    if out is None and output.as_json:
        return output.json([json.loads(line) for line in session.repo.export(table, ref, format="jsonl").splitlines()])
    text = session.repo.export(table, ref, format=format or table_format(out), out=out)
    if out is None:
        return output.text(text)
    output.answer({"file": str(out)}, lambda: output.say(f"wrote {out}"))
