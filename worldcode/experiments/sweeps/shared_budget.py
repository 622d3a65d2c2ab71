"""One budget and one rate limit for all of a sweep's runs. They meet in the store, which every worker can reach."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from worldcode_library.errors import ReadConflict
from worldcode_library.store import Store

from ...history import records
from ...minds.models.budgets import BudgetTracker, Limit, Spend

if TYPE_CHECKING:
    from .jobs import Job

P = ParamSpec("P")
T = TypeVar("T")

_SPENDING, _PACE = "spending", "pace"
_ASK_EVERY = 0.25  # seconds
_PATIENCE = 120  # seconds to wait for other runs' calls, as their workers may be lost


def _total(record: dict[str, Any] | None) -> Spend:
    return Spend(record["calls"], record["tokens"], record["cost"]) if record else Spend()


def charged(store: Store, sweep: str) -> Spend:
    """So far. A call that was under way when its worker was lost stays charged, as it may have been paid for."""
    return _total(records.latest(store, sweep, _SPENDING))


def _in_turn(
    step: Callable[Concatenate["SharedBudgetTracker", P], T],
) -> Callable[Concatenate["SharedBudgetTracker", P], T]:
    """Reads and appends with no other worker in between. One may get in first as the store's server restarts."""

    def taking_turns(tracker: "SharedBudgetTracker", /, *args: P.args, **named: P.kwargs) -> T:
        while True:
            with suppress(ReadConflict), tracker.store.transaction(durable=True):
                return step(tracker, *args, **named)

    return taking_turns


class SharedBudgetTracker(BudgetTracker):
    """The job's limits count all that is charged to the sweep since this go began.

    Beside the total, each record says which runs have calls under way, and by how much calls have been underrated.
    """

    def __init__(self, store: Store, job: "Job", calls_per_minute: float | None) -> None:
        super().__init__([Limit(*limit) for limit in job.limits], calls_per_minute)
        self.store, self.sweep, self.since = store, job.sweep, Spend(*job.since)
        self._go, self._branch = job.go, job.branch
        self._needs_measure = any(limit.kind != "calls" for limit in self.limits)
        self._asked: set[str] = set()  # the models that this run has called
        self._others: dict[str, list[str]] = {}  # the same, for each other run that has a call under way

    def _read(self) -> Spend:
        latest = records.latest(self.store, self.sweep, _SPENDING) or {}
        news = latest if latest.get("go") == self._go else {"calling": {}, "excess": {}}
        self._others = {branch: models for branch, models in news["calling"].items() if branch != self._branch}
        for model, excess in news["excess"].items():
            self._excess[model] = Spend._make(map(max, excess, self._excess.get(model, Spend())))
        return _total(latest)

    def _record(self, total: Spend, is_calling: bool) -> None:
        body = {**total._asdict(), "time": datetime.now(UTC).isoformat()}
        if self._needs_measure:
            calling = self._others | ({self._branch: sorted(self._asked)} if is_calling else {})
            excess = {model: list(most) for model, most in self._excess.items()}
            body |= {"go": self._go, "calling": calling, "excess": excess}
        self.store.append(self.sweep, _SPENDING, "", body)

    @_in_turn
    def take_over(self) -> None:
        """A lost worker's calls will never end, so no run should wait for them."""
        latest = records.latest(self.store, self.sweep, _SPENDING) or {}
        if latest.get("go") == self._go and self._branch in latest["calling"]:
            self._record(self._read(), is_calling=False)

    @_in_turn
    def _charged_now(self, model: str, foreseen: Spend, is_patient: bool) -> Spend | None:
        """None while calls under way may yet leave room, or show how the model's server counts."""
        total = self._read()
        most, spent = foreseen.plus(self._excess.get(model, Spend())), total.plus(self.since, -1)
        limit = self._passed_by(spent.plus(most))
        under_way = [*(self._others.values() if is_patient else ()), *([self._asked] if self._promised.calls else ())]
        is_unmeasured = self._needs_measure and model not in self._excess
        if any(limit or (is_unmeasured and model in models) for models in under_way):
            return None
        if limit:
            raise limit.pause(spent, most)
        self._asked.add(model)
        self._record(total.plus(most), is_calling=True)
        return most

    def _set_aside(self, model: str, foreseen: Spend) -> Spend:
        deadline = time.monotonic() + _PATIENCE
        while (most := self._charged_now(model, foreseen, time.monotonic() < deadline)) is None:
            self._changed.wait(_ASK_EVERY)
        self._promised = self._promised.plus(most)
        return most

    @_in_turn
    def _correct(self, by: Spend) -> None:
        self._record(self._read().plus(by), is_calling=self._promised.calls > 0)

    @_in_turn
    def _book(self) -> float:
        slot = max(time.time(), (records.latest(self.store, self.sweep, _PACE) or {"next": 0.0})["next"])
        self.store.append(self.sweep, _PACE, "", {"next": slot + self._gap})
        return slot
