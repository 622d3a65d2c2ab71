"""The command that writes a history's validity report."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...protocol.errors import UsageError
from ...text.percentages import is_report, percent
from ..app import Ref, command, output, session

_USUAL = Path("report.html")


def _tell(found: dict[str, Any], file: Path | None) -> None:
    output.say("wrote ", (str(file), "bold"), f", on {found['ref']} up to tick {found['tick']:,}")
    shares = ", ".join(f"{row['adjudicator']} {percent(row['share'])}" for row in found["shares"])
    output.say(f"changes by adjudicator: {shares}")
    if found["ok"]:
        output.say(("ok   ", "green"), "it replays")
    else:
        output.say(("FAIL ", "bold red"), "it does not replay; the report says where")


@command()
def report(
    ref: Ref = "main",
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The HTML file; else report.html.")] = None,
) -> bool:
    """Write a validity report: who adjudicated what, patches, faults, models and the replay check."""
    if out is None and not output.as_json:
        if _USUAL.exists() and not is_report(_USUAL):
            raise UsageError(f"{_USUAL} exists, and is not an earlier report", "name a file with -o")
        out = _USUAL
    found = session.repo.report(ref, out=out)
    output.answer(found, lambda: _tell(found, out))
    return bool(found["ok"])
