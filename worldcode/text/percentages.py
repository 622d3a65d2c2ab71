"""Writes a share as a percentage."""


def percent(share: float | None) -> str:
    """A share as a percentage that is never rounded to all or to nothing."""
    if share is None:
        return "-"
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
