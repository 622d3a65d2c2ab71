"""Learns which of some options tends to work."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from .dice import Dice

T = TypeVar("T", bound=Hashable)
_MEMORY = 60  # trials of one option; past this, older ones count for less


class Odds:
    """The share of successes of each option so far. One that has not been tried is thought well of."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, tuple[float, float]] = {}  # successes and trials

    def note(self, option: Hashable, worked: bool) -> None:
        successes, trials = self._counts.get(option, (0, 0))
        if trials > _MEMORY:
            successes, trials = successes / 2, trials / 2
        self._counts[option] = successes + 1 if worked else successes, trials + 1

    def of(self, option: Hashable) -> float:
        successes, trials = self._counts.get(option, (0, 0))
        return (successes + 0.5) / (trials + 1)

    def draw(self, dice: Dice, options: Sequence[T]) -> T:
        """One of the options, with a chance in proportion to its odds."""
        chances = [self.of(option) for option in options]
        roll = dice.roll() * sum(chances)
        for option, chance in zip(options, chances, strict=True):
            roll -= chance
            if roll < 0:
                return option
        return options[-1]
