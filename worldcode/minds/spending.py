"""Counts calls, tokens and money, and pauses the run before a budget is passed."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..wire.errors import Paused
from .settings import Model

CHARS_PER_TOKEN = 3  # on the dear side for English, and about right for JSON and code
USUAL_REPLY = 300  # tokens, where max_tokens does not say


class Spend(NamedTuple):
    calls: int = 0
    tokens: int = 0
    cost: float = 0

    def plus(self, other: "Spend", times: int = 1) -> "Spend":
        cost = round(self.cost + times * other.cost, 12)
        return Spend(self.calls + times * other.calls, self.tokens + times * other.tokens, cost)


def cost_of(model: Model, prompt: float, completion: float) -> float | None:
    return None if model.price is None else (prompt * model.price.input + completion * model.price.output) / 1e6


def spent_on(exchanges: Iterable[dict[str, Any]]) -> Spend:
    total = Spend()
    for found in exchanges:
        if not found["reused"]:
            total = total.plus(Spend(1, found["tokens"]["prompt"] + found["tokens"]["completion"], found["cost"] or 0))
    return total


class Limit(NamedTuple):
    kind: str  # a field of Spend
    most: float
    before: float  # what counted against it before this run
    name: str  # as the user wrote it
    advice: str


class Purse:
    def __init__(self, limits: Iterable[Limit] = ()) -> None:
        self.limits, self.spent, self.reused = list(limits), Spend(), 0
        self._promised = Spend()
        self._changed = threading.Condition()

    def _passed(self, most: Spend) -> Limit | None:
        total = self.spent.plus(self._promised).plus(most)
        return next((limit for limit in self.limits if limit.before + getattr(total, limit.kind) > limit.most), None)

    @contextmanager
    def promising(self, most: Spend) -> Iterator[None]:
        """Set aside what a call may cost, so that calls made at once cannot pass a budget between them."""
        with self._changed:
            while limit := self._passed(most):
                if not self._promised.calls:
                    used = limit.before + getattr(self.spent, limit.kind)
                    message = f"the next call could pass the budget {limit.name}, of which {used:,.10g} is spent"
                    raise Paused(message, f"replies already received are kept; {limit.advice}")
                self._changed.wait()
            self._promised = self._promised.plus(most)
        try:
            yield
        finally:
            with self._changed:
                self._promised = self._promised.plus(most, -1)
                self._changed.notify_all()

    def count(self, exchange: dict[str, Any]) -> None:
        with self._changed:
            self.spent = self.spent.plus(spent_on([exchange]))
            self.reused += exchange["reused"]
