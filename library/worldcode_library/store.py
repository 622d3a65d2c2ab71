"""Objects, branches and side records."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from . import database, encoding
from .errors import Busy, Damaged
from .object_cache import Recent

_LARGEST = 1 << 30  # bytes in one object, so that a small hostile file cannot fill the memory


class Record(NamedTuple):
    """Something known about a branch that is not part of its history: a time, an approver, a gate report."""

    number: int
    branch: str
    topic: str
    subject: str
    body: Any


def raw(name: str | None) -> bytes | None:
    return None if name is None else bytes.fromhex(name)


def unsealed(table: str, row: Any) -> list[Any]:
    """A row's columns less its seal, with ids as text."""
    *columns, seal = row
    if any(isinstance(column, float) for column in columns) or encoding.seal(*columns) != seal:
        raise Damaged(f"a row of the table {table} does not match its seal")
    return [column.hex() if isinstance(column, bytes) else column for column in columns]


def _not_a_number(word: str) -> None:
    raise ValueError(word)


class Store:
    def __init__(self, place: str | Path, create: bool = False, *, accept_incomplete: bool = False) -> None:
        """`place` is a file or a postgresql:// URL. Only `address` has the password, so only `name` may be shown.

        With `accept_incomplete`, a file that lacks its -wal opens, and counts as whole from then on.
        """
        self.db = database.connect(place, create, accept_incomplete)
        self.name, self.address, self.file = self.db.name, self.db.address, self.db.file
        self.transaction, self.close = self.db.transaction, self.db.close
        self._recent = Recent()

    @contextmanager
    def hold(self, branch: str, wait: float = 0) -> Iterator[None]:
        """Be the one writer of `branch`. The system lets go if this process dies."""
        with self.db.hold(branch, wait), self._recent.remembering():
            yield

    def put(self, kind: str, body: bytes) -> str:
        name = encoding.name(kind, body)
        self.db.add("objects", bytes.fromhex(name), lambda: (kind, zlib.compress(body, 1 if len(body) > 20_000 else 6)))
        self._recent.note(name, body)
        return name

    def put_json(self, kind: str, value: Any) -> str:
        return self.put(kind, encoding.encode(value))

    def has(self, name: str) -> bool:
        return bool(self.db.query("SELECT 1 FROM objects WHERE id = ?", raw(name)))

    def read(self, name: str) -> tuple[str, bytes]:
        """An object's kind and body, checked against its name."""
        try:
            rows = self.db.query("SELECT kind, body FROM objects WHERE id = ?", raw(name))
            if not rows:
                raise Damaged(f"the object {name[:12]} is missing")
            inflater = zlib.decompressobj()
            kind, body = rows[0][0], inflater.decompress(rows[0][1], _LARGEST)
            if inflater.eof and not inflater.unused_data and encoding.name(kind, body) == name:
                return kind, body
        except (zlib.error, TypeError, ValueError, AttributeError):
            pass
        raise Damaged(f"the object {str(name)[:12]} does not match its name")

    def get(self, name: str) -> bytes:
        return (isinstance(name, str) and self._recent.get(name)) or self.read(name)[1]

    def get_json(self, name: str) -> Any:
        try:
            return json.loads(self.get(name), parse_constant=_not_a_number)
        except (ValueError, RecursionError):
            raise Damaged(f"the object {name[:12]} is not valid JSON") from None

    def _branches(self, clause: str, *values: Any) -> dict[str, str]:
        found = self.db.query(f"SELECT name, head, seal FROM branches {clause}", *values)
        rows = [unsealed("branches", row) for row in found]
        if not all(isinstance(name, str) and name.isprintable() and encoding.is_name(head) for name, head in rows):
            raise Damaged("the table of branches is damaged")
        return dict(rows)

    def branches(self) -> dict[str, str]:
        return self._branches("ORDER BY number")

    def head(self, branch: str) -> str | None:
        return self._branches("WHERE name = ?", branch).get(branch)

    def move(self, branch: str, old: str | None, new: str) -> None:
        """Compare and swap. With `old` as None, the branch must not exist yet."""
        row = (raw(new), encoding.seal(branch, new), branch)
        with self.transaction():
            if old is None:
                sql = "INSERT INTO branches (head, seal, name) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
                if not self.db.change(sql, *row):
                    raise Busy(f"the branch {branch} already exists")
            elif not self.db.change(
                "UPDATE branches SET head = ?, seal = ? WHERE name = ? AND head = ?", *row, raw(old)
            ):
                raise Busy(f"the branch {branch} has moved meanwhile")

    def append(self, branch: str, topic: str, subject: str, body: Any) -> None:
        with self.transaction(durable=True):
            self.db.append(branch, topic, subject, bytes.fromhex(self.put_json("record", body)))

    def _select(self, clause: str, *values: Any) -> list[Record]:
        rows = (unsealed("records", row) for row in self.db.query(f"SELECT * FROM records WHERE {clause}", *values))
        return [
            Record(number, branch, topic, about, self.get_json(body)) for number, branch, topic, about, body in rows
        ]

    def _records(self, order: str, branch: str, topic: str, subject: str | None, after: int) -> list[Record]:
        clause, values = "branch = ? AND topic = ? AND number > ?", [branch, topic, after]
        if subject is not None:
            clause, values = f"{clause} AND subject = ?", [*values, subject]
        return self._select(f"{clause} ORDER BY number {order}", *values)

    def records_with_prefix(self, branch: str, topic: str, prefix: str) -> list[Record]:
        """Those whose subject, which must be ASCII, starts with `prefix`. Oldest first."""
        # The + keeps the planner off the index that is in order, where it would pass over every record of the topic.
        clause = "branch = ? AND topic = ? AND subject >= ? AND subject < ? ORDER BY +number"
        return self._select(clause, branch, topic, prefix, prefix + "\x7f")

    def records_on_all_branches(self, topic: str, subject: str) -> list[Record]:
        """On all branches, oldest first."""
        clause = "branch IN (SELECT name FROM branches) AND topic = ? AND subject = ? ORDER BY +number"
        return self._select(clause, topic, subject)

    def records(self, branch: str, topic: str, subject: str | None = None, after: int = 0) -> list[Record]:
        """Oldest first."""
        return self._records("", branch, topic, subject, after)

    def newest(self, branch: str, topic: str, count: int) -> list[Record]:
        """Newest first."""
        return self._records(f"DESC LIMIT {count:d}", branch, topic, None, 0)

    def latest(self, branch: str, topic: str, subject: str | None = None) -> Any:
        """The body of the newest such record, or None."""
        found = self._records("DESC LIMIT 1", branch, topic, subject, 0)
        return found[0].body if found else None
