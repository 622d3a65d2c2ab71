"""Objects, branches and side records."""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from . import encoding
from .errors import Busy, Damaged
from .sqlite import Database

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


class Store:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.db = Database(path, create)
        self.transaction, self.hold, self.close = self.db.transaction, self.db.hold, self.db.close

    def put(self, kind: str, body: bytes) -> str:
        name = encoding.name(kind, body)
        if not self.has(name):
            packed = zlib.compress(body, 1 if len(body) > 100_000 else 6)
            with self.transaction():
                self.db.query("INSERT OR IGNORE INTO objects VALUES (?, ?, ?)", raw(name), kind, packed)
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
            if inflater.eof and encoding.name(kind, body) == name:
                return kind, body
        except (zlib.error, TypeError, ValueError, AttributeError):
            pass
        raise Damaged(f"the object {str(name)[:12]} does not match its name")

    def get(self, name: str) -> bytes:
        return self.read(name)[1]

    def get_json(self, name: str) -> Any:
        try:
            return json.loads(self.get(name))
        except (ValueError, RecursionError):
            raise Damaged(f"the object {name[:12]} is not valid JSON") from None

    def branches(self) -> dict[str, str]:
        return {name: head.hex() for name, head in self.db.query("SELECT name, head FROM branches ORDER BY rowid")}

    def head(self, branch: str) -> str | None:
        rows = self.db.query("SELECT head FROM branches WHERE name = ?", branch)
        return rows[0][0].hex() if rows else None

    def move(self, branch: str, old: str | None, new: str) -> None:
        """Compare and swap. With `old` as None, the branch must not exist yet."""
        with self.transaction():
            if self.head(branch) != old:
                raise Busy(f"the branch {branch} {'has moved meanwhile' if old else 'already exists'}")
            self.db.query(
                "INSERT INTO branches VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET head = ?2, seal = ?3",
                *(branch, raw(new), encoding.seal(branch, new)),
            )

    def append(self, branch: str, topic: str, subject: str, body: Any) -> None:
        with self.transaction(durable=True):
            number = self.db.query("SELECT coalesce(max(number), 0) + 1 FROM records")[0][0]
            row = (number, branch, topic, subject, raw(self.put_json("record", body)))
            self.db.query("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", *row, encoding.seal(*row))

    def records(self, branch: str, topic: str, subject: str | None = None, after: int = 0) -> list[Record]:
        """Oldest first."""
        sql = "SELECT number, subject, object FROM records WHERE branch = ? AND topic = ? AND number > ?"
        narrowed = () if subject is None else (subject,)
        rows = self.db.query(
            f"{sql}{' AND subject = ?' * len(narrowed)} ORDER BY number", branch, topic, after, *narrowed
        )
        return [Record(number, branch, topic, about, self.get_json(body.hex())) for number, about, body in rows]

    def latest(self, branch: str, topic: str, subject: str | None = None) -> Any:
        """The body of the newest such record, or None."""
        found = self.records(branch, topic, subject)
        return found[-1].body if found else None
