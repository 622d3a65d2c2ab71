"""Writes a count with its noun."""


def counted(count: int, noun: str) -> str:
    """Such as "1 tick" or "1,200 ticks"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
