"""`worldcode.draft`, which has a model write a scenario."""

from pathlib import Path

from ..drafting import loop
from ..text.arguments import check_effort
from .locations import Place
from .result import Result, as_result


def draft(
    description: str,
    folder: Place = "draft",
    *,
    model: str,
    base_url: str | None = None,
    tries: int = 5,
    effort: float | None = None,
) -> Result[loop.DraftReport]:
    """Have `model` write a scenario in `folder`. Gives `ok`, what is `wrong` if anything, and what to review."""
    check_effort(effort)
    return as_result(loop.draft(description, Path(folder), model, base_url, tries, effort))
