"""`worldcode.draft`."""

from pathlib import Path

from ..drafting import loop
from ..text.arguments import check_effort
from .locations import Place
from .result import Result


def draft(
    description: str,
    folder: Place = "draft",
    *,
    model: str,
    base_url: str | None = None,
    tries: int = 5,
    effort: float | None = None,
) -> Result:
    """Have `model` write a scenario in `folder`. Gives `ok`, what is `wrong` if anything, and what to review."""
    check_effort(effort)
    return Result(loop.draft(description, Path(folder), model, base_url, tries, effort))
