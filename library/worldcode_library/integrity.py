"""Checks a whole store: each object against its name, each row against its seal, and that nothing named is missing."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from . import commits, encoding
from .errors import Damaged
from .store import Store


class Verified(NamedTuple):
    objects: int
    problems: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems


def references(kind: str, body: bytes) -> list[str]:
    """The objects that this one names, a commit's parent aside."""
    try:
        if kind == "commit":
            return commits.Commit(**json.loads(body)).sections()
        if kind in ("program", "tree"):
            return list(json.loads(body).get("modules" if kind == "program" else "children", {}).values())
    except (ValueError, TypeError, AttributeError):
        raise Damaged(f"the object {encoding.name(kind, body)[:12]} is not a valid {kind}") from None
    return []


def _hex(column: object) -> str:
    return column.hex() if isinstance(column, bytes) else ""


def _flaws(store: Store, present: set[str]) -> Iterator[str]:
    wanted: set[str] = set()
    for table in ("branches", "records", "lineage"):
        for *columns, seal in store.db.query(f"SELECT * FROM {table}"):
            if encoding.seal(*columns) != seal:
                yield f"a row of the table {table} does not match its seal"
            else:
                wanted.update(column.hex() for column in columns if isinstance(column, bytes))
    count, last = store.db.query("SELECT count(*), coalesce(max(number), 0) FROM records")[0]
    if count != last:
        yield f"{last - count} side records are missing"
    present.update(_hex(name) for (name,) in store.db.query("SELECT id FROM objects"))
    for name in sorted(present):
        try:
            kind, body = store.read(name)
            wanted.update(map(str, references(kind, body)))
            if kind == "commit":
                link = commits.link(store, name)
                if commits.placed(store, commits.read(store, name), link.snapshot, link.backlog) != link:
                    yield f"the index disagrees with the commit {name[:12]}"
        except Damaged as error:
            yield str(error)
    yield from (f"the object {name[:12]} is missing" for name in sorted(wanted - present))


def verify(store: Store) -> Verified:
    present: set[str] = set()
    problems: list[str] = []
    try:
        problems += store.db.flaws()
        for problem in _flaws(store, present):
            problems.append(problem)
    except Damaged as error:
        problems.append(str(error))
    return Verified(len(present), list(dict.fromkeys(problems)))
