"""The one repair loop: write, hear what is wrong, write again."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Verdict(NamedTuple):
    """Whether an attempt passed, and what its writer is told."""

    ok: bool
    text: str


def repair(
    first: T, judge: Callable[[T], Verdict], mend: Callable[[T, str], T | None], tries: int
) -> list[tuple[T, Verdict]]:
    """Judge `first`, and mend it until it passes, `tries` attempts are made, or `mend` gives up by returning None.

    Gives every attempt with its verdict.
    """
    attempts = [(first, judge(first))]
    while not attempts[-1][1].ok and len(attempts) < tries:
        mended = mend(attempts[-1][0], attempts[-1][1].text)
        if mended is None:
            break
        attempts.append((mended, judge(mended)))
    return attempts
