"""What the validity report's page and its command share."""

from pathlib import Path

from .arguments import beginning

_MARK = b'<meta name="generator" content="worldcode report">'


def is_report(file: Path) -> bool:
    """Whether `file` is a report that worldcode wrote, and so may be replaced unasked."""
    return _MARK in beginning(file)


def percent(share: float | None) -> str:
    """A share as a percentage that is never rounded to all or to nothing."""
    if share is None:
        return "-"
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
