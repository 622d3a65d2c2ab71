"""Checkpoints of a SQLite store, done so that a file which is parted from its -wal can tell.

The newest commits lie in the -wal until a checkpoint moves them into the file. Each checkpoint here leaves a mark in
the file's header, and the next commit takes the mark off again, in the -wal alone. So whoever reads both sees no mark,
and whoever reads the file alone does. When the last connection closes, SQLite moves that commit in too, and the file
is whole and unmarked.
"""

import os
import subprocess
import sys

from .database import Database
from .errors import StoreError

# The two values of the header's application id.
WHOLE = 0x57434F44  # "WCOD"
NEEDS_WAL = 0x57434F2B  # "WCO+"

_LIMIT = 3 << 20  # bytes that a checkpoint cuts the -wal back to, unless a reader holds it up
_GROWTH = 1 << 20  # bytes more until the next. Together they are about what SQLite would allow.
_WRITE_MARK = (
    "import sys\nwith open(sys.argv[1], 'r+b') as file:\n"
    f"    file.seek(68); file.write({NEEDS_WAL.to_bytes(4)!r})"  # the application id is at byte 68
)


class Wal:
    """Checkpoints one file's -wal, and keeps the mark in its header."""

    def __init__(self, file: str, db: Database) -> None:
        self._file, self._db = file, db
        self._size_at_checkpoint: int | None = None

    def _size(self) -> int:
        try:
            return os.stat(f"{self._file}-wal").st_size
        except FileNotFoundError:
            return 0

    def is_empty(self) -> bool:
        """Whether the -wal is empty or missing. If it is not, a mark is only that of an unfinished checkpoint."""
        return self._size() == 0

    def shows_mark(self) -> bool:
        """Whether a reader sees the mark that says that the file needs its -wal."""
        return self._db.query("PRAGMA application_id") == [(NEEDS_WAL,)]

    def before_commit(self) -> None:
        """Checkpoint if the file may lack the mark, or the -wal has grown long. The caller holds the writers' lock."""
        size = self._size()
        if self._size_at_checkpoint is None or size == 0:
            self._db.query("PRAGMA wal_autocheckpoint = 0")  # SQLite's own would take the mark off the file
            self._db.query(f"PRAGMA journal_size_limit = {_LIMIT}")  # so that the size says when the next is due
            if not self.checkpoint():
                self._write_mark()
        elif size > _LIMIT and abs(size - self._size_at_checkpoint) > _GROWTH:
            self.checkpoint()

    def checkpoint(self) -> bool:
        """Move the commits and the mark into the file. False if a reader of an earlier moment held some back."""
        if not self.shows_mark():
            self._db.query(f"PRAGMA application_id = {NEEDS_WAL}")
        try:
            ((busy, frames, moved),) = self._db.query("PRAGMA wal_checkpoint(PASSIVE)")
        finally:
            self._db.query(f"PRAGMA application_id = {WHOLE}")
        self._size_at_checkpoint = self._size()
        return bool(not busy and moved == frames)

    def _write_mark(self) -> None:
        """Mark the file directly. That is safe as the -wal has a newer header, which will replace this one.

        It takes another process: closing a file lets go of all the locks that a process has on it, SQLite's included.
        """
        process = subprocess.run([sys.executable, "-I", "-S", "-c", _WRITE_MARK, self._file], capture_output=True)
        if process.returncode:
            cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise StoreError(f"cannot write to {self._file}: {cause}", "every earlier commit is safe")
