"""Copies a branch from one store to another, moving only what is missing. Each object is checked against its name."""

from itertools import takewhile
from typing import NamedTuple

from . import commits, encoding
from .errors import Busy, Damaged
from .integrity import references
from .store import Record, Store


class Moved(NamedTuple):
    branch: str
    head: str
    commits: int
    objects: int
    records: int


def _copy(source: Store, target: Store, roots: list[str]) -> int:
    copied = 0
    for name in roots:  # grows as references are found
        if not target.has(name):
            kind, body = source.read(name)
            if kind == "commit":
                raise Damaged(f"the commit {name[:12]} is named where it cannot be")
            target.put(kind, body)
            roots += references(kind, body)
            copied += 1
    return copied


def _missing_records(source: Store, target: Store, branch: str, new_name: str) -> list[Record]:
    def identity(record: Record) -> bytes:
        return encoding.encode([record.topic, record.subject, record.body])

    topics = [topic for (topic,) in source.db.query("SELECT DISTINCT topic FROM records WHERE branch = ?", branch)]
    have = {identity(record) for topic in topics for record in target.records(new_name, topic)}
    records = sorted((record for topic in topics for record in source.records(branch, topic)), key=lambda r: r.number)
    # The target's own settings stand, and an approval that has not landed yet would land there unasked.
    keeps_settings = bool(target.records(new_name, "settings"))
    landed = {
        record.subject for record in records if record.topic == "decision" and record.body["status"] == "committed"
    }
    return [
        record
        for record in records
        if identity(record) not in have
        and not (record.topic == "settings" and keeps_settings)
        and not (record.topic == "decision" and record.body["status"] == "approved" and record.subject not in landed)
    ]


def transfer(source: Store, target: Store, branch: str, new_name: str) -> Moved:
    """The target's branch may only move forward, since nothing is ever rewritten."""
    head = source.head(branch)
    assert head is not None
    with target.hold(new_name), target.transaction(durable=True):
        old = target.head(new_name)
        if old is not None and target.has(head) and commits.descends(target, old, head):
            head = old  # it is ahead already
        elif old is not None and not (source.has(old) and commits.descends(source, head, old)):
            raise Busy(
                f"the two branches named {new_name} have gone different ways", "give this one another name with --as"
            )
        lacking = (
            list(takewhile(lambda link: not target.has(link.id), commits.ancestry(source, head))) if head != old else []
        )
        objects = 0
        for link in reversed(lacking):
            commit = commits.read(source, link.id)
            objects += 1 + _copy(source, target, commit.sections() + [link.snapshot] * (link.snapshot is not None))  # type: ignore[list-item]
            commits.add(target, commit, link.snapshot, link.backlog)
        target.move(new_name, old, head)
        records = _missing_records(source, target, branch, new_name)
        for record in records:
            target.append(new_name, record.topic, record.subject, record.body)
    return Moved(new_name, head, len(lacking), objects, len(records))
