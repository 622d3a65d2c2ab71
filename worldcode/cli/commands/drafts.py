"""The command that has a model write a scenario."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import worldcode

from ...protocol.errors import Paused
from .. import run_output
from ..app import BaseUrl, Effort, command, output
from ..output import one_line


def _changes(rows: list[dict[str, Any]]) -> None:
    run_output.heading("Changed during repair: see that none was weakened")
    for row in rows:
        through = f", through {row['through']}" if row["through"] else ""
        output.say((f"the {row['role']} {row['name']} was {row['change']}{through}", "bold yellow"), indent=2)
        for sign, text, style in (("-", row["was"], "red"), ("+", row["now"], "green")):
            for line in text.split("\n") if text else ():
                output.say((f"{sign} {line}", style), indent=4)


def _review(found: dict[str, Any]) -> None:
    for role in ("invariants", "examples"):
        run_output.heading(f"{role.capitalize()} to review")
        for row in found[role]:
            output.say((f"world.py:{row['line']}", "dim"), indent=2)
            output.say(row["source"], indent=4)
    run_output.heading("Lines that never ran")
    for line in found["never_ran"]:
        output.say((f"{line['file']}:{line['line']}: ", "dim"), line["code"], indent=2)
    if not found["never_ran"]:
        output.say("none", indent=2)


def _tell(found: dict[str, Any]) -> None:
    folder, tries = shlex.quote(found["folder"]), f"{found['tries']} {'try' if found['tries'] == 1 else 'tries'}"
    if found["ok"]:
        output.say(("ok   ", "green"), f"the draft passes check, after {tries}")
        _review(found)
    else:
        output.say(("FAIL ", "bold red"), f"no draft was accepted in {tries}")
        output.say(found["wrong"], indent=2)
    if found["changed"]:
        _changes(found["changed"])
    if found["files"]:
        output.say()
        output.say((f"The model {one_line(found['model'])} wrote {found['files'][0]}.", "bold"))
        if found["ok"]:
            output.say("The gate cannot tell whether it is the world that you meant. Once you have read it:")
            output.say(f"worldcode init {folder}", indent=2)
        else:
            output.say(f"That last draft is kept. Mend it by hand, then: worldcode check {folder}")


@command()
def draft(
    description: Annotated[str, typer.Argument(help="The world that you want, in your own words.")],
    model: Annotated[str, typer.Option(help="The model that writes it.")],
    folder: Annotated[Path, typer.Argument(help="Where to put world.py and scenario.toml.")] = Path("draft"),
    base_url: BaseUrl = None,
    tries: Annotated[int, typer.Option(min=1, max=20, help="The first draft and its repairs, at most.")] = 5,
    effort: Effort = None,
) -> bool:
    """Have a model write a new scenario, for you to review."""
    try:
        found = worldcode.draft(description, folder, model=model, base_url=base_url, tries=tries, effort=effort)
    except Paused as paused:
        if paused.details.get("files") and not output.as_json:
            _tell(paused.details)
        raise
    output.answer(found, lambda: _tell(found))
    return bool(found["ok"])
