"""A history as tables: lists of dicts, one fact a row."""

from collections.abc import Iterator
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..protocol.inputs import WORLD, is_tick
from ..text.differences import differences, source_diff
from . import reader
from .metrics import by_tick, changes, flat


def ticks(store: Store, name: str) -> Iterator[Commit]:
    """Each tick's own commit."""
    last = -1
    for commit in reader.walk(store, name):
        if commit.tick > last:
            last = commit.tick
            yield commit


def metrics(store: Store, name: str) -> list[dict[str, Any]]:
    return by_tick([(commit.tick, reader.section(store, commit, "metrics", {})) for commit in ticks(store, name)])


def events_of(store: Store, commit: Commit) -> list[dict[str, Any]]:
    return [
        {
            "tick": commit.tick,
            "by": event["by"],
            "actor": event.get("actor"),
            "to": event.get("to"),
            "text": event["text"],
            "data": event.get("data", {}),
        }
        for event in reader.section(store, commit, "events", [])
    ]


def action_row(act: dict[str, Any], outcome: Any) -> dict[str, Any]:
    status, reason = ("ok", None) if outcome == "ok" else outcome[:2]
    what = {"agent": act["agent"], "action": act["action"], "args": act.get("args", {})}
    return what | {"status": status, "reason": f"{reason} at line {outcome[-1]}" if status == "fault" else reason}


def acts_of(store: Store, commit: Commit) -> list[tuple[dict[str, Any], Any]]:
    """Each with its outcome."""
    acts = (given for given in reader.section(store, commit, "inputs", []) if given["kind"] == "act")
    return list(zip(acts, reader.section(store, commit, "outcomes", []), strict=False))


def actions_of(store: Store, commit: Commit) -> list[dict[str, Any]]:
    return [{"tick": commit.tick, **action_row(*pair)} for pair in acts_of(store, commit)]


def rulings_of(store: Store, commit: Commit) -> list[dict[str, Any]]:
    blank: dict[str, Any] = {"topic": "", "acts": [], "facts": [], "reads": [], "proposed": None, "flaw": None}
    return [
        {
            "tick": commit.tick,
            "agent": event.get("actor"),
            "text": event["text"],
            "to": event.get("to"),
            **blank,
            **event["ruling"],
        }
        for event in reader.section(store, commit, "events", [])
        if isinstance(event.get("ruling"), dict)
    ]


def rulings(store: Store, name: str) -> list[dict[str, Any]]:
    return [row for commit in reader.walk(store, name) for row in rulings_of(store, commit)]


def events(store: Store, name: str) -> list[dict[str, Any]]:
    return [row for commit in reader.walk(store, name) for row in events_of(store, commit)]


def actions(store: Store, name: str) -> list[dict[str, Any]]:
    return [row for commit in reader.walk(store, name) for row in actions_of(store, commit)]


_SUMMARIES = {
    "setup": "seed {seed}",
    "patch": "{why}",
    "verdict": "proposal {proposal} is {status}",
    "seed": "the seed becomes {seed}",
    "limits": "they become {limits}",
    "intervention": "{source}",
    "skill": "a person adds a program for a {of}",
    "silence": "{agent} is silenced",
    "memory": "{agent} is made to {change}",
}


def entry(store: Store, commit: Commit) -> dict[str, Any]:
    """A commit's line in the log."""
    row: dict[str, Any] = {"commit": commit.id, "parent": commit.parent, "tick": commit.tick, "program": commit.program}
    if commit.parent is not None and commits.link(store, commit.parent).tick < commit.tick:
        outcomes = [found if found == "ok" else found[0] for found in reader.section(store, commit, "outcomes", [])]
        counts = [f"{outcomes.count(status)} {status}" for status in ("ok", "refused", "fault") if status in outcomes]
        return row | {"kind": "tick", "summary": ", ".join(counts) or "no actions"}
    inputs = reader.section(store, commit, "inputs", [])
    given: Any = {"kind": "tick"} if is_tick(inputs) else inputs[0]
    if given["kind"] == "memory":
        given["change"] = " and ".join(f"{verb} {given[verb]!r}" for verb in ("forget", "remember") if verb in given)
    extra = {key: given[key] for key in ("proposal", "author") if key in given}
    return row | {"kind": given["kind"], "summary": _SUMMARIES.get(given["kind"], "").format_map(given), **extra}


def log(store: Store, name: str, limit: int | None = None) -> list[dict[str, Any]]:
    """Newest first."""
    rows: list[dict[str, Any]] = []
    for link in commits.ancestry(store, name):
        if len(rows) == limit:
            break
        rows.append(entry(store, commits.read(store, link.id)))
    return rows


def diff(store: Store, old: str, new: str) -> dict[str, Any]:
    pair = [commits.read(store, name) for name in (old, new)]
    before, after = (reader.section(store, commit, "metrics", {}) for commit in pair)
    return {
        "old": {"commit": old, "tick": pair[0].tick},
        "new": {"commit": new, "tick": pair[1].tick},
        "diff": source_diff(*(reader.program_at(store, name)["modules"][WORLD] for name in (old, new))),
        "changes": list(differences(reader.state_at(store, old), reader.state_at(store, new))),
        "metrics": changes(before, after),
    }


def show(store: Store, name: str) -> dict[str, Any]:
    commit = commits.read(store, name)
    changed = diff(store, commit.parent or name, name)
    recorded = reader.section(store, commit, "metrics", {})
    return {
        **entry(store, commit),
        "state_hash": reader.state_hash(reader.state_at(store, name)),
        "inputs": [given for given in reader.section(store, commit, "inputs", []) if given["kind"] != "act"],
        "actions": actions_of(store, commit),
        "events": events_of(store, commit),
        "metrics": flat({name: None if value == {} else value for name, value in recorded.items()}),
        "changes": changed["changes"],
        "diff": changed["diff"],
    }
