"""The flags of every branch, and which of them a person has dismissed."""

import threading

from worldcode_library.store import Record, Store
from worldcode_library.tick_records import FLAG

from ..history import records
from ..proposals import proposal_log
from ..protocol.errors import UsageError
from ..protocol.inbox import Dismissal, InboxFlag

_DISMISSAL = "dismissal"  # a side record, so the flag itself stays for `worldcode flags` and the report


class FlagInbox:
    """Keeps up to date by reading only the new records. `stamp` is the number of the newest that has been read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._flags: dict[str, InboxFlag] = {}
        self._dismissals: dict[str, Record] = {}  # the latest of each flag, on any branch
        self._read_up_to: dict[tuple[str, str], int] = {}
        self.stamp = 0

    def _catch_up(self, branch: str, topic: str) -> None:
        for record in records.read(self._store, branch, topic, after=self._read_up_to.get((branch, topic), 0)):
            if topic == FLAG:
                self._flags.setdefault(record.subject, record.body | {"branch": branch, "number": record.number})
            elif record.number >= self._dismissals.get(record.subject, record).number:
                self._dismissals[record.subject] = record
            self._read_up_to[branch, topic] = record.number
            self.stamp = max(self.stamp, record.number)

    def listed(self, dismissed: bool) -> list[InboxFlag]:
        """The flags that are dismissed, or those that are not; newest first."""
        with self._lock:
            for branch in self._store.branches():
                self._catch_up(branch, FLAG)
                self._catch_up(branch, _DISMISSAL)
            dismissals = {name: record.body for name, record in self._dismissals.items() if record.body["dismissed"]}
            flags = [flag for name, flag in self._flags.items() if (name in dismissals) == dismissed]
        if dismissed:
            flags = [flag | {"dismissal": dismissals[flag["id"]]} for flag in flags]
        return sorted(flags, key=lambda flag: -flag["number"])


def dismiss(store: Store, branch: str, flag: str, dismissed: bool) -> None:
    """Take the flag with this id out of the inbox, or put it back."""
    if records.latest(store, branch, FLAG, flag) is None:
        raise UsageError(f"the branch {branch} has no flag {flag[:40]!r}", "see worldcode flags")
    dismissal = Dismissal(dismissed=dismissed, by=proposal_log.this_person(), time=proposal_log.now())
    store.append(branch, _DISMISSAL, flag, dismissal)
