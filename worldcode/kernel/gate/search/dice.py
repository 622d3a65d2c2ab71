"""The search's random choices."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Choices made from `random()` alone, so that a search goes the same way on every Python."""

    def __init__(self, seed: int) -> None:
        self.roll = Random(seed).random

    def below(self, bound: int) -> int:
        return int(self.roll() * bound)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.roll() * len(options))]

    def some(self, options: Sequence[T], count: int) -> list[T]:
        """`count` of the options, or all if there are fewer, in a random order. It costs only what it takes."""
        moved: dict[int, int] = {}
        chosen = []
        for index in range(min(count, len(options))):
            other = index + self.below(len(options) - index)
            chosen.append(options[moved.get(other, other)])
            moved[other] = moved.get(index, index)
        return chosen
