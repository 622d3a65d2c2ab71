"""The SQLite file: schema, transactions, and its errors in plain words."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from . import FORMAT, encoding
from .errors import Absent, Damaged, Incomplete, StoreError, Unreadable, Unrecognised, locked, newer_format, not_unicode
from .locks import WAIT, Locks
from .wal import NEEDS_WAL, WHOLE, Wal

_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_NOLFS")
_NO_ACCESS = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
_CONTENDED = ("SQLITE_BUSY", "SQLITE_PROTOCOL")  # the second is a race for the WAL's locks, lost many times over
_MOST_UNWRITTEN = 8_000  # pages of a transaction. Ids are random, so a large tick writes all over their index.
_SCHEMA = (
    "CREATE TABLE objects (id BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, body BLOB NOT NULL)",
    "CREATE TABLE lineage (id BLOB PRIMARY KEY, parent BLOB, jump BLOB, height INTEGER NOT NULL,"
    " tick INTEGER NOT NULL, snapshot BLOB, backlog INTEGER NOT NULL, seal BLOB NOT NULL) WITHOUT ROWID",
    "CREATE TABLE branches (name TEXT NOT NULL UNIQUE, head BLOB NOT NULL, seal BLOB NOT NULL,"
    " number INTEGER PRIMARY KEY)",
    "CREATE TABLE records (number INTEGER PRIMARY KEY, branch TEXT NOT NULL, topic TEXT NOT NULL,"
    " subject TEXT NOT NULL, object BLOB NOT NULL, seal BLOB NOT NULL)",
    "CREATE INDEX records_by_topic ON records (branch, topic, subject)",
    "CREATE INDEX records_in_order ON records (branch, topic)",
)
# SQLite's own indexes have no statement, and ANALYZE adds these tables.
_HARMLESS = {None, "CREATE TABLE sqlite_stat1(tbl,idx,stat)", "CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample)"}


def file_uri(path: PurePath) -> str:
    """SQLite's URI for an absolute path. That of `as_uri` has a host for a Windows share, which SQLite refuses."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _access(path: Path, create: bool) -> str:
    """The access mode for the file's URI.

    In a read-only folder SQLite cannot make its index of the WAL, so it must be told that nothing writes.
    """
    if not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal"):
        return "mode=ro&immutable=1"
    return "mode=rwc" if create else "mode=rw"


class Sqlite:
    """A `Database` in one file. Threads take turns on its one connection."""

    def __init__(self, path: Path, create: bool = False, accept_incomplete: bool = False) -> None:
        self.name, self.address = str(path), os.path.realpath(path)
        self.file: Path | None = Path(self.address)
        self._depth = 0
        self._durable = self._has_written = self._is_open = False
        self._wal = Wal(self.address, self)
        self._locks = Locks(self.address, self.name)
        self._thread_lock = self._locks.thread_lock
        if not create and not os.path.isfile(path):
            raise Absent(f"there is no repository at {path}")
        try:
            uri = f"{file_uri(self.file)}?{_access(self.file, create)}"
            self._connection = sqlite3.connect(
                uri, uri=True, timeout=WAIT, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise Unreadable(f"cannot open {path}: {error}", "check that the folder exists and is writable") from None
        try:
            self._prepare(create, accept_incomplete)
            self._is_open = True
        except BaseException:
            self.close()
            raise

    def _prepare(self, create: bool, accept_incomplete: bool) -> None:
        """Check that the file is a whole store that this release can read. With `create`, make an empty file one."""
        try:
            # The file may come from a stranger, so its schema gets no say in what runs.
            self._connection.execute("PRAGMA trusted_schema = OFF")
            self._connection.execute("BEGIN")  # a store that another process is making is seen whole or not at all
            (application_id,) = self._connection.execute("PRAGMA application_id").fetchone()
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            schema = {sql for (sql,) in self._connection.execute("SELECT sql FROM sqlite_master")} - _HARMLESS
            self._connection.rollback()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(_NO_ROOM + _CONTENDED):
                raise self._translated(error) from None
            if code.startswith(_NO_ACCESS):
                hint = "check the permissions of its folder, and of any -wal and -shm files beside it"
                raise Unreadable(f"cannot open {self.name}: {error}", hint) from None
            raise Unrecognised(f"{self.name} is not a readable worldcode repository: {error}") from None
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the drive's cache
        self.query(f"PRAGMA cache_spill = {_MOST_UNWRITTEN}")  # unlike a larger cache, it is freed at the commit
        if application_id == NEEDS_WAL:
            application_id = WHOLE
            if self._wal.is_empty():
                if not accept_incomplete:
                    raise Incomplete(self.name)
                with self._locks.writing():
                    self._wal.checkpoint()
        if create and not schema:
            with self.transaction(durable=True):
                if not self.query("SELECT 1 FROM sqlite_master"):
                    for statement in _SCHEMA:
                        self.query(statement)
                    self.query(f"PRAGMA application_id = {WHOLE}")
                    self.query(f"PRAGMA user_version = {FORMAT}")
        elif application_id == WHOLE and version > FORMAT:
            raise newer_format(self.name, version)
        elif (application_id, version) != (WHOLE, FORMAT) or schema != set(_SCHEMA):
            raise Unrecognised(f"{self.name} is not a worldcode repository, or is damaged", "name another with --repo")

    def query(self, sql: str, *values: Any) -> list[Any]:
        try:
            with self._thread_lock:
                return self._connection.execute(sql, values).fetchall()
        except (sqlite3.Error, UnicodeError) as error:  # SQLite's message can quote damaged text
            raise self._translated(error) from None

    def change(self, sql: str, *values: Any) -> int:
        try:
            with self._thread_lock:
                return self._connection.execute(sql, values).rowcount
        except (sqlite3.Error, UnicodeError) as error:
            raise self._translated(error) from None

    def add(self, table: str, id: bytes, rest: Callable[[], Sequence[Any]]) -> None:
        if not self.query(f"SELECT 1 FROM {table} WHERE id = ?", id):
            row = (id, *rest())
            with self.transaction():
                self.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))}) ON CONFLICT DO NOTHING", *row)

    def append(self, branch: str, topic: str, subject: str, body: bytes) -> None:
        row = (self.query("SELECT coalesce(max(number), 0) + 1 FROM records")[0][0], branch, topic, subject, body)
        self.query("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", *row, encoding.seal(*row))

    def _translated(self, error: Exception) -> StoreError:
        """SQLite's error as one of the store's own."""
        if isinstance(error, UnicodeEncodeError):
            return not_unicode(error)
        code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if isinstance(error, sqlite3.ProgrammingError):
            return StoreError(f"the repository {self.name} is closed")
        if code.startswith(_NO_ROOM + _NO_ACCESS):
            hint = "free some disk space or mend the permissions, then try again; every earlier commit is safe"
            return StoreError(f"cannot write to {self.name}: {error}", hint)
        if code == "SQLITE_TOOBIG":
            return StoreError(f"a value is too large for {self.name}: {error}", "every earlier commit is safe")
        if code.startswith(_CONTENDED):
            return locked(self.name)
        return Damaged(f"{self.name} is damaged: {error}")

    def hold(self, branch: str, wait: float = 0) -> AbstractContextManager[None]:
        return self._locks.hold(branch, wait)

    def is_held(self, branch: str) -> bool:
        return self._locks.is_held(branch)

    @contextmanager
    def transaction(self, durable: bool = False) -> Iterator[None]:
        with self._thread_lock:
            if self._depth:
                yield
                return
            # Before 3.51.3, SQLite can corrupt a WAL that two connections write and checkpoint at once.
            with self._locks.writing():
                if not self._has_written:  # a new file is not in this mode, nor is a copy from VACUUM INTO
                    self.query("PRAGMA journal_mode = WAL")  # under the lock, or SQLite would fail one of two
                    self._has_written = True
                self._wal.before_commit()
                if durable != self._durable:
                    self.query(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    self._durable = durable
                try:
                    self._depth = 1
                    self.query("BEGIN IMMEDIATE")
                    yield
                    self.query("COMMIT")
                finally:
                    self._depth = 0
                    if self._connection.in_transaction:
                        self._connection.rollback()

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._thread_lock:
            self.query("BEGIN")
            try:
                yield
            finally:
                self._connection.rollback()

    def alone(self) -> AbstractContextManager[None]:
        return self.transaction(durable=True)

    def compact(self) -> None:
        with self._locks.writing():
            self._wal.before_commit()
            self.query("VACUUM")  # one transaction, which writes the new file to the -wal
            self._wal.checkpoint()

    def size(self) -> int:
        return int(self.query("PRAGMA page_count")[0][0] * self.query("PRAGMA page_size")[0][0])

    def identity(self) -> object:
        status = os.stat(self.address)
        return status.st_dev, status.st_ino

    def flaws(self) -> list[str]:
        return [line for (line,) in self.query("PRAGMA integrity_check") if line != "ok"]

    def close(self) -> None:
        with self._thread_lock:
            # SQLite's last checkpoint starts by taking the mark off, so it must be left little else to move.
            # A mark that shows is from a writer that was killed, and must not outlast the -wal.
            # If either fails, the -wal still has every commit; if the lock is taken, its holder closes later.
            with suppress(StoreError):
                if self._is_open and (self._has_written or self._wal.shows_mark()):
                    with self._locks.writing(wait=0):
                        self._wal.checkpoint()
            self._is_open = False
            self._connection.close()
