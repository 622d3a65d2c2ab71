"""The command that has a model write a scenario."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

import worldcode

from ...api.result import typed
from ...protocol.errors import Paused
from ..app import command
from ..options import BaseUrl, Effort
from ..output import one_line, outcome_mark, output
from ..review_output import print_source_lines

if TYPE_CHECKING:
    from ...api.result_types import DraftReport, PromiseChange


def _print_changed_checks(changes: list["PromiseChange"]) -> None:
    output.heading("Changed during repair: see that none was weakened")
    for change in changes:
        through = f", through {change['through']}" if change["through"] else ""
        output.say((f"the {change['role']} {change['name']} was {change['change']}{through}", "bold yellow"), indent=2)
        for sign, source, style in (("-", change["was"], "red"), ("+", change["now"], "green")):
            for line in source.split("\n") if source else ():
                output.say((f"{sign} {line}", style), indent=4)


def _print_what_to_review(report: "DraftReport") -> None:
    for title, checks in (("Invariants", report["invariants"]), ("Examples", report["examples"])):
        output.heading(f"{title} to review")
        for check in checks:
            output.say((f"world.py:{check['line']}", "dim"), indent=2)
            output.say(check["source"], indent=4)
    output.heading("Lines that never ran")
    print_source_lines(report["never_ran"], indent=2)
    if not report["never_ran"]:
        output.say("none", indent=2)


def _print_report(report: "DraftReport") -> None:
    folder = shlex.quote(report["folder"])
    tries = "1 try" if report["tries"] == 1 else f"{report['tries']} tries"
    if report["ok"]:
        output.say(outcome_mark(True), f"the draft passes check, after {tries}")
        _print_what_to_review(report)
    else:
        output.say(outcome_mark(False), f"no draft was accepted in {tries}")
        output.say(report["wrong"], indent=2)
    if report["changed"]:
        _print_changed_checks(report["changed"])
    if report["files"]:
        output.heading(f"The model {one_line(report['model'])} wrote {report['files'][0]}.")
        if report["ok"]:
            output.say("The gate cannot tell whether it is the world that you meant. Once you have read it:")
            output.say(f"worldcode init {folder}", indent=2)
        else:
            output.say(f"That last draft is kept. Mend it by hand, then: worldcode check {folder}")


@command()
def draft(
    description: Annotated[str, typer.Argument(help="The world that you want, in your own words.")],
    model: Annotated[str, typer.Option(help="The model that writes the scenario.")],
    folder: Annotated[Path, typer.Argument(help="Where to put world.py and scenario.toml.")] = Path("draft"),
    base_url: BaseUrl = None,
    tries: Annotated[int, typer.Option(min=1, max=20, help="The most attempts, counting the first draft.")] = 5,
    effort: Effort = None,
) -> bool:
    """Have a model write a new scenario, for you to review."""
    try:
        report = typed(worldcode.draft(description, folder, model=model, base_url=base_url, tries=tries, effort=effort))
    except Paused as paused:
        if paused.details.get("files") and not output.as_json:
            _print_report(cast("DraftReport", paused.details))
        raise
    output.answer(report, _print_report)
    return report["ok"]
