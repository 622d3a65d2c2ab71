"""The command that writes a history's validity report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...api.result import typed
from ...protocol.errors import UsageError
from ...text.arguments import beginning
from ...text.percentages import percent
from ..app import command, session
from ..options import Ref
from ..output import outcome_mark, output

if TYPE_CHECKING:
    from ...api.result_types import ValidityReport

_DEFAULT_FILE = Path("report.html")
_MARK = b'<meta name="generator" content="worldcode report">'  # a file that begins with it may be replaced unasked


def _print_summary(report: "ValidityReport", file: Path | None) -> None:
    output.say("wrote ", (str(file), "bold"), f", on {report['ref']} up to tick {report['tick']:,}")
    shares = ", ".join(f"{row['adjudicator']} {percent(row['share'])}" for row in report["shares"])
    output.say(f"changes by adjudicator: {shares}")
    output.say(
        outcome_mark(report["ok"]), "it replays" if report["ok"] else "it does not replay; the report says where"
    )


@command()
def report(
    ref: Ref = "main",
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The file to write. Default: report.html.")] = None,
) -> bool:
    """Write an HTML report on how far a run can be trusted.

    It says how much rules, models and people each changed, lists patches, faults and models, and checks the replay.
    """
    if out is None and not output.as_json:
        if _DEFAULT_FILE.exists() and _MARK not in beginning(_DEFAULT_FILE):
            raise UsageError(f"{_DEFAULT_FILE} exists, and is not an earlier report", "name a file with -o")
        out = _DEFAULT_FILE
    validity = typed(session.repo.report(ref, out=out))
    output.answer(validity, lambda validity: _print_summary(validity, out))
    return validity["ok"]
