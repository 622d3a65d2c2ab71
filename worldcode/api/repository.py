"""A repository: every branch of one or more histories, in one file or on a PostgreSQL server.

Modules that only some calls need are imported in those calls, so that reading a state starts quickly.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from worldcode_library import commits, integrity
from worldcode_library.errors import Damaged, Incomplete, Unrecognised
from worldcode_library.skills import Skills
from worldcode_library.store import Store

from ..gamemaster import facts
from ..history import reader, records, refs, tables, tick_records
from ..protocol.errors import UsageError
from ..protocol.facts import FactRow
from ..protocol.history_rows import ActionRow, EventRow, GraphRow, LogEntry, RulingRow, WhyRow
from ..protocol.inbox import InboxFlag
from ..protocol.inputs import WORLD
from ..protocol.side_records import Exchange, Flag
from ..protocol.traces import MemoryRow, TurnRow
from ..text.arguments import check_effort, table_format
from ..text.files import read_text
from .branch import Branch
from .locations import Place, locate
from .result import Result, result
from .translation import translated

if TYPE_CHECKING:
    from ..engine.worker import Worker

Rows = list[dict[str, Any]]


@translated
def init(
    source: Place,
    repo: Place | None = None,
    *,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    branch: str = "main",
) -> "Repository":
    """Run setup and commit tick 0. `source` is a world's file, a scenario's file or an example's name."""
    from ..runs import init as founding
    from ..scenario import scenario_file as scenario

    return Repository(
        founding.create_history(locate(repo), branch, scenario.find(os.fspath(source)), seed, dict(params or {}))
    )


@translated
def open(repo: Place | None = None, *, create: bool = False) -> "Repository":
    """Open `repo`, or else the one that WORLDCODE_REPO names, or else ./.worldcode."""
    return Repository(Store(locate(repo), create))


@translated
def verify(repo: Place | None = None, *, accept_incomplete: bool = False) -> Result:
    """As `Repository.verify`, but it also answers for a file that is too damaged to open, or lacks its -wal file.

    With `accept_incomplete`, a file that lacks its -wal is checked as it is, and opens from then on.
    """
    try:
        with Repository(Store(locate(repo), accept_incomplete=accept_incomplete)) as opened:
            return opened.verify()
    except Incomplete as error:
        return Result(ok=False, objects=0, damage=[str(error), error.hint])
    except (Damaged, Unrecognised) as error:
        return Result(ok=False, objects=0, damage=[str(error)])


def check(
    source: Place, *, seed: int | None = None, params: Mapping[str, Any] | None = None, effort: float | None = None
) -> Result:
    """Put a whole world through the gate. Gives `ok` and `stages`."""
    from ..runs import world_check
    from ..scenario import scenario_file as scenario

    check_effort(effort)
    return Result(world_check.check(scenario.find(os.fspath(source)), seed, dict(params or {}), effort))


class Repository:
    """Wherever a `ref` is taken, it is a branch, a commit id's prefix, or `branch@N` for tick N."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.location = store.name  # never with a password
        self.file = store.file  # None on a server

    def __repr__(self) -> str:
        return f"<Repository {self.location}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @translated
    def reopen(self) -> "Repository":
        """Another connection to the same repository, whose transactions this one neither sees half of nor waits for."""
        return Repository(Store(self._store.address))

    def _worker(self, ref: str) -> "Worker":
        from ..engine.worker import Worker
        from ..scenario import settings

        return Worker(settings.load(self._store, refs.branch_of(self._store, ref)).scenario.rules().allowance)

    @translated
    def resolve(self, ref: str = "main") -> str:
        """The full id of the commit."""
        return refs.resolve(self._store, ref)

    @translated
    def branch(self, name: str = "main") -> Branch:
        refs.head(self._store, name)
        return Branch(self, name)

    @translated
    def branch_of(self, ref: str) -> Branch:
        """The branch that `ref` names, or else the first that holds its commit."""
        return Branch(self, refs.branch_of(self._store, ref))

    @translated
    def branches(self) -> Rows:
        rows = []
        for name, head in self._store.branches().items():
            commit, fork = commits.read(self._store, head), records.FORK.latest(self._store, name)
            origin = fork and f"{fork['from']}@{commits.link(self._store, fork['at']).tick}"
            rows.append(
                {"name": name, "tick": commit.tick, "commit": head, "program": commit.program, "forked_from": origin}
            )
        return rows

    @translated
    def state(self, ref: str = "main") -> Any:
        """The true state, secrets included, as plain data."""
        return reader.state_at(self._store, self.resolve(ref))

    def state_hash(self, ref: str = "main") -> str:
        return reader.state_hash(self.state(ref))

    @translated
    def view(self, agent: str, ref: str = "main") -> Any:
        from ..runs.agent_views import view

        with self._worker(ref) as worker:
            return view(self._store, worker, ref, agent)

    @translated
    def source(self, ref: str = "main") -> str:
        return reader.program_at(self._store, self.resolve(ref))["modules"][WORLD]

    @translated
    def log(self, ref: str = "main", *, limit: int | None = None) -> list[LogEntry]:
        """Newest first."""
        return tables.log(self._store, self.resolve(ref), limit)

    @translated
    def graph(self) -> list[GraphRow]:
        """The log of all branches, children before parents, with each run of plain ticks as one row."""
        from ..history.graph import graph

        return graph(self._store)

    @translated
    def show(self, ref: str = "main") -> Result:
        return Result(tables.show(self._store, self.resolve(ref)))

    @translated
    def diff(self, old: str, new: str) -> Result:
        return Result(tables.diff(self._store, self.resolve(old), self.resolve(new)))

    @translated
    def metrics(self, ref: str = "main") -> Rows:
        """One row a tick."""
        return tables.metrics(self._store, self.resolve(ref))

    @translated
    def events(self, ref: str = "main") -> list[EventRow]:
        return tables.events(self._store, self.resolve(ref))

    @translated
    def actions(self, ref: str = "main") -> list[ActionRow]:
        return tables.actions(self._store, self.resolve(ref))

    @translated
    def exchanges(self, ref: str = "main") -> list[Exchange]:
        """Every request to a model that led up to `ref`, with its reply."""
        return tick_records.exchanges(self._store, refs.branch_of(self._store, ref), self.resolve(ref))

    @translated
    def rulings(self, ref: str = "main") -> list[RulingRow]:
        return tables.rulings(self._store, self.resolve(ref))

    @translated
    def facts(self, ref: str = "main") -> list[FactRow]:
        """Live and pruned, each with its lifetimes."""
        return facts.with_lifetimes(self._store, self.resolve(ref))

    @translated
    def flags(self, ref: str = "main") -> list[Flag]:
        """Agents' repeated divergences, and each point at which the run began to degenerate."""
        return tick_records.flags(self._store, refs.branch_of(self._store, ref), self.resolve(ref))

    @translated
    def flag_inbox(self, *, dismissed: bool = False) -> list[InboxFlag]:
        """The flags of every branch that nobody has dismissed, or else those that someone has; newest first."""
        from ..runs.flag_inbox import FlagInbox

        return FlagInbox(self._store).listed(dismissed)

    @translated
    def memories(self, agent: str, ref: str = "main") -> list[MemoryRow]:
        from ..minds.memory import traces

        return traces.memories(self._store, self.resolve(ref), agent)

    @translated
    def trace(self, agent: str, ref: str = "main", *, since: int = 0) -> list[TurnRow]:
        """One row a tick: the agent's capsule, retrievals, prompts, replies and cost."""
        from ..minds.memory import traces

        return traces.trace(self._store, refs.branch_of(self._store, ref), self.resolve(ref), agent, since)

    @translated
    def interview(
        self,
        agents: str,
        questions: str | Sequence[str],
        ref: str = "main",
        *,
        model: str | None = None,
        base_url: str | None = None,
        trust: bool = False,
    ) -> Rows:
        """Ask one agent, or all that match a pattern. A question may end in its choices, as in "[yes | no]"."""
        from ..experiments.interviews import interview
        from ..scenario import settings

        found = settings.load(self._store, refs.branch_of(self._store, ref), trust)
        scenario = settings.for_run(found, model, base_url)
        asked = [questions] if isinstance(questions, str) else list(questions)
        with self._worker(ref) as worker:
            answers = interview(self._store, worker, self.resolve(ref), scenario, found.folder, agents, asked)
        return [dict(answer) for answer in answers]

    def save_answers(self, answers: Rows, out: Place) -> None:
        """Write what `interview` gave to a .csv or .jsonl file."""
        from ..history import export

        export.save(Path(out), export.render("answers", answers, table_format(Path(out))), self.file)

    def _skills(self, ref: str) -> Skills:
        return Skills(self.state(ref))

    @translated
    def skills(
        self, ref: str = "main", *, search: str = "", kind: str | None = None, status: str | None = None
    ) -> Rows:
        """The best proven first."""
        return [dict(skill) for skill in self._skills(ref).search(search, kind, status)]

    @translated
    def skill(self, id: str, ref: str = "main") -> Result:
        return Result(self._skills(ref).find(id))

    @translated
    def lineage(self, id: str | None = None, ref: str = "main") -> Rows:
        """A skill's ancestors and descendants, or every family. A parent comes before its children."""
        return [dict(skill) for skill in self._skills(ref).lineage(id)]

    @translated
    def diff_skills(self, old: str, new: str, ref: str = "main") -> str:
        from ..engine.programs import Loaded
        from ..skills.revisions import difference

        found = self._skills(ref)
        with self._worker(ref) as worker:
            kinds = Loaded(worker, reader.program_at(self._store, self.resolve(ref))).description["kinds"]
        return difference(kinds, found.find(old), found.find(new))

    @translated
    def evaluate(
        self,
        ref: str = "main",
        *,
        metric: str | None = None,
        ticks: int = 48,
        seeds: int = 5,
        knockouts: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """A scorecard of the artifacts at `ref`, run on with no agents. Nothing is committed."""
        from ..experiments.evaluation import evaluate

        if not all(type(count) is int and count >= 1 for count in (ticks, seeds)):
            raise UsageError("ticks and seeds must be whole numbers, 1 or more")
        with self._worker(ref) as worker:
            return Result(evaluate(self._store, worker, self.resolve(ref), metric, seeds, ticks, knockouts, progress))

    def export(self, table: str, ref: str = "main", *, format: str = "csv", out: Place | None = None) -> str:
        """`metrics`, `events`, `actions`, `rulings`, `exchanges` or `flags`, as tidy `csv` or `jsonl`.

        With `out`, the text is also written to that file.
        """
        from ..history import export

        export.check(table, format)
        text = export.render(table, getattr(self, table)(ref), format)
        if out is not None:
            export.save(Path(out), text, self.file)
        return text

    @translated
    def why(self, path: str, ref: str = "main", *, since: int = 0) -> list[WhyRow]:
        """Each write to a path such as "residents.r3.cash", oldest first."""
        from ..history.why import why

        with self._worker(ref) as worker:
            return why(self._store, worker, self.resolve(ref), path, since)

    @translated
    def measure(self, metrics: Place, ref: str = "main", *, since: int = 0) -> Rows:
        """Evaluate new @metric functions on past ticks. A str is their source, and a Path their file."""
        from ..history.queries import measure

        source, file = (
            (metrics, "metrics") if isinstance(metrics, str) else (read_text(Path(metrics)), os.fspath(metrics))
        )
        with self._worker(ref) as worker:
            return measure(self._store, worker, self.resolve(ref), source, file, since)

    @translated
    def find(self, condition: str, ref: str = "main", *, since: int = 0) -> Result | None:
        """The first tick at which an expression of `world` holds, or None."""
        from ..history.queries import find

        with self._worker(ref) as worker:
            found = find(self._store, worker, self.resolve(ref), condition, since)
        return None if found is None else Result(found)

    @translated
    def replay(self, ref: str = "main") -> Result:
        """Run the recorded inputs again from tick 0, and compare every commit."""
        from ..history.replay import replay

        with self._worker(ref) as worker:
            return result(replay(self._store, worker, self.resolve(ref)))

    @translated
    def report(self, ref: str = "main", *, out: Place | None = None) -> Result:
        """The validity report's data. With `out`, it is also written there as one HTML file."""
        from ..report import validity

        with self._worker(ref) as worker:
            return Result(validity.write(self._store, worker, ref, None if out is None else Path(out)))

    @translated
    def verify(self) -> Result:
        """Check every object against its name, and that none is missing."""
        found = integrity.verify(self._store)
        return Result(ok=found.ok, objects=found.objects, damage=found.problems)

    @translated
    def push(self, other: Place, branch: str | None = None, *, name: str | None = None) -> Rows:
        """Copy `branch`, or every branch, into the repository `other`, which is made if need be."""
        from ..history import transfer

        names = transfer.moves(self._store, branch, name)
        with transfer.target_at(locate(other)) as target:
            return transfer.copy(self._store, target, names)

    @translated
    def pull(self, other: Place, branch: str | None = None, *, name: str | None = None) -> Rows:
        from ..history import transfer

        with open(other) as source:
            return transfer.copy(source._store, self._store, transfer.moves(source._store, branch, name))
