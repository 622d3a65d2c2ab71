"""The data of the validity report: how far a history can be taken as evidence. It only reads."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..engine.worker import Stopped, Worker
from ..gamemaster import facts
from ..history import reader, refs, tables, tick_records
from ..history.replay import replay, rerun
from ..protocol.errors import HistoryError
from ..runs import degeneracy, uncounted
from ..scenario import settings
from ..text.arguments import check_output
from . import page
from .degenerate_stretches import Stretches
from .minds_used import Cast, models
from .series import Series
from .side_records import Papers

ADJUDICATORS = ("rule", "model", "person")
Rows = list[dict[str, Any]]


def _replayed(store: Store, worker: Worker, name: str) -> dict[str, Any]:
    try:
        found = replay(store, worker, name)
    except Damaged as damage:
        return {"ok": False, "commits": 0, "divergence": None, "damage": str(damage)}
    return found._asdict() | {"divergence": found.divergence and found.divergence._asdict(), "damage": None}


def _tally(store: Store, worker: Worker, name: str, count: int) -> tuple[Counter[str], dict[tuple[int, str], Any], int]:
    """Over the first `count` commits: writes by adjudicator, each ruling's by tick and agent, and the tick reached."""
    writes, touched, reached = Counter[str](), {}, 0
    with suppress(Stopped, HistoryError):  # the replay check has already said so
        for commit, step, _ in islice(rerun(store, worker, name, tally=True), count):
            reached = commit.tick
            if commit.parent and step.tally:
                writes.update(step.tally.by_adjudicator)
                for agent, written in step.tally.by_ruling.items():
                    touched[commit.tick, agent] = written
    return writes, touched, reached


class _Reading:
    """All that one pass over the recorded commits gives."""

    def __init__(self, store: Store, last: int, cast: Cast, stretches: Stretches) -> None:
        self.store, self.last, self.cast, self.stretches = store, last, cast, stretches
        self.series: dict[str, Series] = {}
        self.outcomes = Counter(dict.fromkeys(("ok", "refused", "fault", "invalid"), 0))
        self.faults: dict[tuple[str, str, str | None], dict[str, Any]] = {}
        self.rulings: Rows = []
        self.patches: Rows = []
        self.interventions: Rows = []

    def tick(self, commit: Commit) -> None:
        for name, value in reader.section(self.store, commit, "metrics", {}).items():
            self.series.setdefault(name, Series(self.last)).add(commit.tick, value)
        if commit.parent is None:
            return
        self.stretches.take(commit)
        for ruling in tables.rulings_of(self.store, commit):
            self.rulings.append({**ruling})
            self.cast.ruled(ruling["by"], commit.tick)
        given = reader.section(self.store, commit, "inputs", [])
        self.outcomes["invalid"] += sum(told.get("status") == "invalid" for told in given)
        for act in tables.actions_of(self.store, commit):
            self.outcomes[act["status"]] += 1
            self.cast.acted(act["agent"], commit.tick)
            if act["status"] == "fault":
                first = {"action": act["action"], "fault": act["reason"], "count": 0, "first": commit.tick}
                row = self.faults.setdefault((commit.program, act["action"], act["reason"]), first)
                row.update(count=row["count"] + 1, last=commit.tick)

    def between_ticks(self, commit: Commit) -> None:
        entry = tables.entry(self.store, commit)
        where = {"tick": commit.tick, "commit": commit.id}
        if entry["kind"] == "patch":
            given = reader.section(self.store, commit, "inputs", [])[0]
            told = {key: given[key] for key in ("proposal", "author", "why", "text")}
            self.patches.append(where | told | {"amend": bool(given.get("amend"))})
        elif entry["kind"] != "verdict":
            self.interventions.append(where | {"kind": entry["kind"], "summary": entry["summary"]})


def _shares(writes: Counter[str], rulings: Rows) -> Rows:
    ruled, total = Counter(ruling["by"] for ruling in rulings), writes.total()
    return [
        {"adjudicator": by, "writes": writes[by], "share": writes[by] / total if total else None, "rulings": ruled[by]}
        for by in ADJUDICATORS
    ]


def _metric(name: str, series: Series, rulings: Rows) -> dict[str, Any]:
    behind = [ruling for ruling in rulings if name in ruling["metrics"]]
    return {
        "name": name,
        "lines": series.lines(),
        "fields": sorted({field for ruling in behind for field in ruling["metrics"][name]}),
        "touched_by": {by: sum(ruling["by"] == by for ruling in behind) for by in ADJUDICATORS},
        "rulings": [ruling["number"] for ruling in behind],
    }


def report(store: Store, worker: Worker, ref: str) -> dict[str, Any]:
    name, branch = refs.resolve(store, ref), refs.branch_of(store, ref)
    lineage, last = reader.lineage(store, name), commits.link(store, name).tick
    checked = _replayed(store, worker, name)
    writes, touched, counted_to = _tally(store, worker, name, max(checked["commits"] - (not checked["ok"]), 0))

    exchanges = tick_records.exchanges(store, branch, name)
    by_models = uncounted.count_for_models(store, branch, name, 0)
    cast, papers = Cast(settings.load(store, branch).scenario, exchanges), Papers(store, branch, set(lineage))
    read, tick = _Reading(store, last, cast, Stretches(store, branch, lineage[0], cast.hosted())), -1
    for commit in reader.walk(store, name):
        (read.tick if commit.tick > tick else read.between_ticks)(commit)
        tick = commit.tick

    judges, rulings = papers.judges(), []
    for number, ruling in enumerate(read.rulings, 1):
        key = ruling["tick"], ruling["agent"]
        person = judges.get(key) if ruling["by"] == "person" else None
        rulings.append(
            {"number": number, **ruling, "person": person, **touched.get(key, {"fields": [], "metrics": {}})}
        )
    return {
        "ok": checked["ok"],
        "ref": ref,
        "branch": branch,
        "commit": name,
        "tick": last,
        "replay": checked,
        "counted_to": counted_to,
        "shares": _shares(writes, rulings),
        "metrics": [_metric(metric, series, rulings) for metric, series in read.series.items()],
        "rulings": rulings,
        "patches": [patch | papers.signatures(patch["proposal"]) for patch in read.patches],
        "proposals": papers.unlanded({patch["proposal"] for patch in read.patches}),
        "interventions": read.interventions,
        # The commits alone show the lost turns, even in a repository that was handed on without its exchanges.
        "outcomes": dict(read.outcomes) | {"invalid": max(read.outcomes["invalid"], by_models.invalid)},
        "failed_calls": by_models.failed_calls,
        "cut_prompts": by_models.cut_prompts,
        "faults": list(read.faults.values()),
        "stopped": papers.stopped(),
        "degenerate": read.stretches.found,
        "flags": [flag for flag in tick_records.flags(store, branch, name) if flag["kind"] not in degeneracy.KINDS],
        "facts": facts.with_lifetimes(store, name),
        "minds": cast.minds(),
        "models": models(exchanges),
    }


def write(store: Store, worker: Worker, ref: str, file: Path | None) -> dict[str, Any]:
    """The report's data. With a `file`, its page is written there too."""
    if file is not None:
        check_output(file, store.file)
    found = report(store, worker, ref)
    if file is not None:
        page.save(found, file)
    return found
