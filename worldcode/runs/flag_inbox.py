"""What asks for a person, beside proposals: flags, and attempts that wait for a ruling."""

import threading
from contextlib import suppress
from typing import Any

from worldcode_library.store import Store
from worldcode_library.tick_records import FLAG

from ..gamemaster import pending_attempts
from ..history import records
from ..proposals import proposal_log
from ..protocol.errors import UsageError

_DISMISSAL = "dismissal"  # a side record, so the flag itself stays for `worldcode flags` and the report


def attempts(store: Store) -> list[dict[str, Any]]:
    found = []
    for branch in store.branches():
        with suppress(UsageError):  # a forged name, under which nothing can run
            found += pending_attempts.on_branch(store, branch)
    return found


class Flags:
    """Those of every branch, kept up to date by reading only the new records."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._raised: dict[str, dict[str, Any]] = {}
        self._dismissals: dict[str, tuple[int, Any]] = {}
        self._read_up_to: dict[tuple[str, str], int] = {}
        self.stamp = 0

    def _catch_up(self, branch: str, topic: str) -> None:
        for record in records.read(self._store, branch, topic, after=self._read_up_to.get((branch, topic), 0)):
            if topic == FLAG:
                self._raised.setdefault(record.subject, {**record.body, "branch": branch, "number": record.number})
            elif record.number > self._dismissals.get(record.subject, (0, None))[0]:
                self._dismissals[record.subject] = record.number, record.body
            self._read_up_to[branch, topic], self.stamp = record.number, max(self.stamp, record.number)

    def listed(self, dismissed: bool) -> list[dict[str, Any]]:
        """Newest first."""
        with self._lock:
            for branch in self._store.branches():
                self._catch_up(branch, FLAG)
                self._catch_up(branch, _DISMISSAL)
            gone = {name: body for name, (_, body) in self._dismissals.items() if body["dismissed"]}
            found = [flag for name, flag in self._raised.items() if (name in gone) == dismissed]
        found = [flag | {"dismissal": gone[flag["id"]]} for flag in found] if dismissed else found
        return sorted(found, key=lambda flag: -flag["number"])


def dismiss(store: Store, branch: str, name: str, dismissed: bool) -> None:
    if records.latest(store, branch, FLAG, name) is None:
        raise UsageError(f"the branch {branch} has no flag {name[:40]!r}", "see worldcode flags")
    store.append(
        branch, _DISMISSAL, name, {"dismissed": dismissed, "by": proposal_log.this_person(), "time": proposal_log.now()}
    )
