"""A history as tables: its log, metrics, events, actions and rulings. `protocol.history_rows` types them.

A function that ends in `_of` gives the rows of one commit. The others give those of all commits up to the id `name`.
"""

from collections.abc import Iterator

from worldcode_library import commits, deletion, origins
from worldcode_library.commits import Commit
from worldcode_library.store import Store, is_deleted

from ..protocol.history_rows import (
    ActionRow,
    ActResult,
    BranchRow,
    CommitDetails,
    CommitDiff,
    EventRow,
    LogEntry,
    MetricColumns,
    RulingRow,
)
from ..protocol.inputs import Act, Input, is_tick
from ..protocol.long_work import doing
from ..protocol.project import Project
from ..protocol.steps import Outcome
from ..text.differences import differences, source_diff
from . import reader
from .metrics import by_tick, changes, flat

_SUMMARIES = {  # for the log, of each kind of input between ticks
    "setup": "seed {seed}",
    "patch": "{why}",
    "verdict": "proposal {proposal} is {status}",
    "seed": "the seed becomes {seed}",
    "limits": "they become {limits}",
    "intervention": "{source}",
    "skill": "a person adds a program for a {of}",
    "silence": "{agent} is silenced",
}


def ticks(store: Store, name: str) -> Iterator[Commit]:
    """Each tick's own commit, without the commits between ticks."""
    last = -1
    for commit in reader.walk(store, name):
        if commit.tick > last:
            last = commit.tick
            yield commit


def metrics(store: Store, name: str) -> list[MetricColumns]:
    """A row for each tick. The last is read at `name` itself, which may be a change after the tick."""
    read_at = list(ticks(store, name))
    read_at[-1] = commits.read(store, name)
    return by_tick([(commit.tick, reader.metrics(store, commit)) for commit in read_at])


def events_of(store: Store, commit: Commit) -> list[EventRow]:
    return [
        {
            "tick": commit.tick,
            "by": event["by"],
            "actor": event.get("actor"),
            "to": event.get("to"),
            "text": event["text"],
            "data": event.get("data", {}),
        }
        for event in reader.events(store, commit)
    ]


def events(store: Store, name: str) -> list[EventRow]:
    return [row for commit in reader.walk(store, name) for row in events_of(store, commit)]


def project_for_faults(store: Store, commit: Commit, acts: list[tuple[Act, Outcome]]) -> Project:
    """The files in which to place the acts' faults. They are not read if there is no fault."""
    has_fault = any(outcome[0] == "fault" for _, outcome in acts)
    return Project(reader.source_at(store, commit.id) if has_fault else "")


def act_result(act: Act, outcome: Outcome, project: Project) -> ActResult:
    """An act and its outcome as one row."""
    if outcome == "ok":
        status, reason = "ok", None
    elif outcome[0] == "fault":
        status, reason = "fault", f"{outcome[1]} at {project.in_words(int(outcome[-1]))}"
    else:
        status, reason = str(outcome[0]), str(outcome[1])
    args = act.get("args", {})
    return {"agent": act["agent"], "action": act["action"], "args": args, "status": status, "reason": reason}


def acts_of(store: Store, commit: Commit) -> list[tuple[Act, Outcome]]:
    """The commit's acts, each with its outcome."""
    acts = (act for act in reader.inputs(store, commit) if act["kind"] == "act")
    return list(zip(acts, reader.outcomes(store, commit), strict=False))


def actions_of(store: Store, commit: Commit) -> list[ActionRow]:
    acts = acts_of(store, commit)
    project = project_for_faults(store, commit, acts)
    return [{"tick": commit.tick, **act_result(act, outcome, project)} for act, outcome in acts]


def actions(store: Store, name: str) -> list[ActionRow]:
    return [row for commit in reader.walk(store, name) for row in actions_of(store, commit)]


def rulings_of(store: Store, commit: Commit) -> list[RulingRow]:
    return [
        {
            "tick": commit.tick,
            "agent": event.get("actor"),
            "text": event["text"],
            "to": event.get("to"),
            "topic": "",  # a stored ruling leaves out its empty fields
            "acts": [],
            "facts": [],
            "statements": "",
            "tell": [],
            "outcomes": [],
            "grounds": "",
            "roll": None,
            "rolled": None,
            "reads": [],
            "reveals": [],
            "proposed": None,
            "flaw": None,
            **event["ruling"],
        }
        for event in reader.events(store, commit)
        if isinstance(event.get("ruling"), dict)
    ]


def rulings(store: Store, name: str) -> list[RulingRow]:
    return [row for commit in reader.walk(store, name) for row in rulings_of(store, commit)]


def _tick_summary(outcomes: list[Outcome]) -> str:
    statuses = [outcome if outcome == "ok" else outcome[0] for outcome in outcomes]
    counts = [f"{statuses.count(status)} {status}" for status in ("ok", "refused", "fault") if status in statuses]
    return ", ".join(counts) or "no actions"


def _input_summary(step_input: Input) -> str:
    if step_input["kind"] == "memory":
        verbs = [f"{verb} {step_input.get(verb)!r}" for verb in ("forget", "remember") if verb in step_input]
        return f"{step_input['agent']} is made to {' and '.join(verbs)}"
    if step_input["kind"] == "limits" and "may_write" in step_input:
        others = f", and the limits become {step_input['limits']}" if step_input["limits"] else ""
        return f"rulings may write {', '.join(step_input['may_write']) or 'no place'}{others}"
    return _SUMMARIES.get(step_input["kind"], "").format_map(step_input)


def entry(store: Store, commit: Commit) -> LogEntry:
    """A commit's line in the log."""
    row = LogEntry(
        commit=commit.id, parent=commit.parent, tick=commit.tick, program=commit.program, kind="tick", summary=""
    )
    if commit.parent is not None and commits.link(store, commit.parent).tick < commit.tick:
        row["summary"] = _tick_summary(reader.outcomes(store, commit))
    elif not is_tick(inputs := reader.inputs(store, commit)):
        step_input = inputs[0]
        row["kind"] = step_input["kind"]
        row["summary"] = _input_summary(step_input)
        if step_input["kind"] == "verdict" or step_input["kind"] == "patch":
            row["proposal"] = step_input["proposal"]
        if step_input["kind"] == "patch":
            row["author"] = step_input["author"]
    return row


@doing("reading the log")
def log(store: Store, name: str, limit: int | None = None) -> list[LogEntry]:
    """The latest `limit` commits, newest first."""
    rows: list[LogEntry] = []
    for link in commits.ancestry(store, name):
        if len(rows) == limit:
            break
        rows.append(entry(store, commits.read(store, link.id)))
    return rows


def diff(store: Store, old: str, new: str) -> CommitDiff:
    """How the source, the state and the metrics differ between two commits."""
    before, after = commits.read(store, old), commits.read(store, new)
    return {
        "old": {"commit": old, "tick": before.tick},
        "new": {"commit": new, "tick": after.tick},
        "diff": source_diff(reader.source_at(store, old), reader.source_at(store, new)),
        "changes": list(differences(reader.state_at(store, old), reader.state_at(store, new))),
        "metrics": changes(reader.metrics(store, before), reader.metrics(store, after)),
    }


def show(store: Store, name: str) -> CommitDetails:
    """All that happened in the one commit `name`."""
    commit = commits.read(store, name)
    changed = diff(store, commit.parent or name, name)
    recorded = reader.metrics(store, commit)
    return {
        **entry(store, commit),
        "state_hash": reader.state_hash(reader.state_at(store, name)),
        "inputs": [step_input for step_input in reader.inputs(store, commit) if step_input["kind"] != "act"],
        "actions": actions_of(store, commit),
        "events": events_of(store, commit),
        "metrics": flat({metric: None if value == {} else value for metric, value in recorded.items()}),
        "changes": changed["changes"],
        "diff": changed["diff"],
    }


def _forked_from(store: Store, branch: str) -> str | None:
    origin = origins.of(store, branch)
    if origin is None:
        return None
    place = f"{deletion.former_name(origin.parent)}@{commits.link(store, origin.at).tick}"
    return f"{place} (deleted)" if is_deleted(origin.parent) else place


def branches(store: Store) -> list[BranchRow]:
    rows = []
    for name, head in store.branches().items():
        commit = commits.read(store, head)
        origin = _forked_from(store, name)
        rows.append(BranchRow(name=name, tick=commit.tick, commit=head, program=commit.program, forked_from=origin))
    return rows
