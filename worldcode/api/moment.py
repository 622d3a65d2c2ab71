"""One commit of a branch, as an Explorer reads it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.skills import Artifact, Skill, Skills, workshop_in

from ..gamemaster.facts import by_last_use
from ..history import reader, tables
from ..history.activity import ActionRows
from ..history.metrics import flat
from ..history.why import MOST_VALUES, why
from ..minds.memory.snapshots import Snapshot
from ..protocol.facts import FactRow
from ..protocol.history_rows import Metrics, WhyRow
from ..protocol.observations import Observation
from ..protocol.steps import Event
from .caches import Caches
from .repository import Repository
from .result import Result
from .translation import translated


class CommitInfo(NamedTuple):
    """Where a commit stands in history."""

    id: str
    parent: str | None
    tick: int
    program: str
    done: bool  # the world has said that it is done


def commit_info(commit: commits.Commit) -> CommitInfo:
    return CommitInfo(commit.id, commit.parent, commit.tick, commit.program, bool(commit.done))


class Moment:
    """All that is known at one `commit` of a `branch`. Answers are shared with later calls, so do not change them."""

    def __init__(self, repository: Repository, caches: Caches, branch: str, name: str, head: CommitInfo) -> None:
        self._repository = repository
        self._store = repository._store
        self._caches = caches
        self._commit = commits.read(self._store, name)
        self.branch = branch
        self.commit = commit_info(self._commit)
        self.head = head

    def __repr__(self) -> str:
        return f"<Moment {self.branch}@{self.commit.tick}>"

    @translated
    def previous(self) -> "Moment":
        """The commit before this one, or this one if it is the first."""
        if self.commit.parent is None:
            return self
        return Moment(self._repository, self._caches, self.branch, self.commit.parent, self.head)

    @cached_property
    def _state(self) -> Any:
        return self._caches.states.at(self.commit.id)

    @translated
    def state(self) -> Any:
        return self._state

    @translated
    def state_size(self) -> int:
        """Roughly how many bytes the state has."""
        return self._caches.states.size(self.commit.id)

    @translated
    def state_is_near(self) -> bool:
        """Whether `state` will answer without a wait."""
        return self._caches.states.is_near(self.commit.id)

    @translated
    def has_part(self, *parts: str) -> bool:
        """Whether the program imports any of these modules of `worldcode.parts`. It spares reading a large state."""
        modules = self._caches.modules.get(
            self.commit.program, lambda: set(reader.program_at(self._store, self.commit.id)["modules"])
        )
        return any(f"worldcode.parts.{part}" in modules for part in parts)

    @translated
    def log_entry(self) -> Result:
        """This commit's row of the log."""
        return Result(tables.entry(self._store, self._commit))

    @translated
    def actions(self, search: str = "") -> ActionRows:
        """This commit's actions, or those with the text `search` in their agent or name."""
        return ActionRows(self._caches.activity.of(self._commit), search)

    @translated
    def events(self) -> list[Event]:
        """This commit's events. Those that tell of a ruling have it as `ruling`."""
        return self._caches.activity.of(self._commit).events

    @translated
    def metrics(self) -> Result:
        """This commit's metrics, with each key of a dict as `name.key`."""
        return Result(flat(reader.metrics(self._store, self._commit)))

    @translated
    def series(self, ticks: Iterable[int], reduce: Callable[[Metrics], Any] = flat) -> dict[int, Any]:
        """The metrics at each of `ticks` up to here, as `reduce` makes them. The ticks between are not read."""
        return self._caches.metrics.sample(self.commit.id, ticks, reduce)

    @translated
    def why(self, keys: Sequence[str], *, since: int = 0, most: int = MOST_VALUES) -> list[WhyRow]:
        """As `Repository.why`, for a path given as its keys. It refuses a container of more than `most` values."""

        def trace() -> list[WhyRow]:
            with self._repository._worker(self.branch) as worker:
                return why(self._store, worker, self.commit.id, list(keys), since, most)

        writes: list[WhyRow] = self._caches.results.get(("why", self.commit.id, since, most, *keys), trace)
        return writes

    @translated
    def agents(self) -> list[str]:
        return self._caches.views.agents(self.branch, self.commit.id)

    @translated
    def observation(self, agent: str) -> Observation:
        """All that the agent's mind would be given: its `brief`, `view`, `events`, `outcomes` and `actions`."""
        return self._caches.views.seen(self.branch, self.commit.id, agent)

    @translated
    def mind(self, agent: str) -> Snapshot:
        """The agent's plan (`state`), latest `turn` and `memories`; or else what its `policy` or `own` class keeps."""
        return self._caches.minds.of(self.branch, self._commit, agent)

    @translated
    def action_signatures(self) -> list[str]:
        """A line for each of the world's actions, as a model is told of it."""
        from ..minds.replies.schemas import describe

        world = self._caches.views.description(self.branch, self._commit)
        actions = [definition for definition in world["definitions"] if definition["role"] == "action"]
        return [describe(action, world["records"]).removeprefix("- ") for action in actions]

    @translated
    def facts(self) -> list[FactRow]:
        """The live facts first, and in each group the latest used."""
        return by_last_use(self._state) if self.has_part("facts") else []

    @translated
    def recent_rulings(self, ticks: int | None = None) -> Result:
        """The `rulings` of the latest `ticks`, newest first, and the `facts` with their lifetimes from `since` on.

        With no `ticks`, it reads as many as it can read quickly.
        """
        stretch = self._caches.rulings.before(self.commit.id, ticks)
        facts = [fact | {"lifetimes": stretch.lifetimes(fact)} for fact in self.facts()]
        return Result(since=stretch.since, rulings=stretch.rulings, facts=facts)

    def _skills(self) -> Skills:
        return self._caches.skills.get(self.commit.id, lambda: Skills(self._state if self.has_part("workshop") else {}))

    @translated
    def skills(self, *, search: str = "", kind: str | None = None, status: str | None = None) -> list[Skill]:
        """The skills, the best proven first."""
        return self._skills().search(search, kind, status)

    @translated
    def skill(self, id: str) -> Skill:
        return self._skills().find(id)

    @translated
    def lineage(self, id: str | None = None) -> list[Skill]:
        """A skill's ancestors and descendants, or every family. A parent comes before its children."""
        return self._skills().lineage(id)

    @translated
    def artifacts(self) -> dict[str, Artifact]:
        """The Workshop's artifacts, by id."""
        if skills := self._caches.skills.peek(self.commit.id):
            return skills.artifacts
        workshop = workshop_in(self._state) if self.has_part("workshop") else None
        return workshop["artifacts"] if workshop else {}
