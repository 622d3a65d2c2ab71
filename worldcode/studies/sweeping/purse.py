"""One budget and one rate limit for all of a sweep's runs. They meet in the store, which every worker can reach."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime

from worldcode_library.store import Store

from ...history import records
from ...minds.spending import Limit, Purse, Spend

_SPENDING, _PACE = "spending", "pace"


def charged(store: Store, sweep: str) -> Spend:
    """So far. A call that was under way when its worker was lost stays charged, as it may have been paid for."""
    total = records.latest(store, sweep, _SPENDING)
    return Spend(total["calls"], total["tokens"], total["cost"]) if total else Spend()


class SharedPurse(Purse):
    """`limits` count all that is charged to the sweep beyond `since`."""

    def __init__(
        self, store: Store, sweep: str, since: Spend, limits: Iterable[Limit], calls_per_minute: float | None
    ) -> None:
        super().__init__(limits, calls_per_minute)
        self.store, self.sweep, self.since = store, sweep, since

    def _record(self, total: Spend) -> None:
        self.store.append(self.sweep, _SPENDING, "", {**total._asdict(), "time": datetime.now(UTC).isoformat()})

    def _charge(self, most: Spend) -> None:
        with self.store.transaction(durable=True):
            total = charged(self.store, self.sweep)
            spent = total.plus(self.since, -1)
            if limit := self._passed_by(spent.plus(most)):
                raise limit.pause(spent, most)
            self._record(total.plus(most))

    def _correct(self, by: Spend) -> None:
        with self.store.transaction(durable=True):
            self._record(charged(self.store, self.sweep).plus(by))

    def _book(self) -> float:
        with self.store.transaction(durable=True):
            slot = max(time.time(), (records.latest(self.store, self.sweep, _PACE) or {"next": 0.0})["next"])
            self.store.append(self.sweep, _PACE, "", {"next": slot + self._gap})
        return slot
