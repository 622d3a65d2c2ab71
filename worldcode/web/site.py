"""What all requests share: the repository, what has been read from it, and the work in hand."""

from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request

from worldcode_library import commits
from worldcode_library.skills import Skills
from worldcode_library.store import Store

from ..api.repository import Repository
from ..gamemaster.recent_rulings import Chronicle
from ..history import reader
from ..history.activity import Happenings
from ..history.cache import Memo
from ..history.state_cache import States
from ..minds.snapshots import Minds
from ..proposals.summaries import Summaries
from ..protocol.errors import UsageError
from ..runs import flag_inbox as asks
from ..runs.agent_views import Eyes
from .background_runs import Player
from .series import Series


class Frame(NamedTuple):
    """What the bar at the top of each page shows."""

    name: str
    read_only: bool
    pending: int
    stamp: int  # rises with each decision on any branch
    asks: str  # changes with the flags, and with the attempts that wait


class Site:
    def __init__(self, repository: Repository, read_only: bool) -> None:
        self.repository, self.store, self.read_only = repository, repository._store, read_only
        self.states, self.series, self.summaries = States(self.store), Series(self.store), Summaries(self.store)
        self.happenings, self.chronicle = Happenings(self.store), Chronicle(self.store)
        self.flags, self.minds = asks.Flags(self.store), Minds(self.store)
        self.eyes = Eyes(self.store, self.states, self.happenings)
        self.player = Player(self.writing)
        self.results: Memo[Any] = Memo(24)  # of slow work, keyed by all that it depends on
        self.skills: Memo[Skills] = Memo(3)
        self._modules: Memo[set[str]] = Memo(64)

    def warm(self) -> None:
        """Get ready for the likeliest first requests. If this fails, they will say why."""
        with suppress(Exception):
            branch = self.branch(None)
            head = commits.read(self.store, self.repository.resolve(branch))
            self.states.size(head.parent or head.id)
            self.eyes.agents(branch, head.id)

    def writing(self) -> Repository:
        """A connection of its own, so that no page reads half of a transaction, or waits for one."""
        return Repository(Store(self.store.address))

    def branch(self, name: str | None) -> str:
        """`name`, or else main, or else the first branch."""
        if name is not None:
            return self.repository.branch(name).name
        names = list(self.store.branches())
        if not names:
            raise UsageError("this repository has no branch yet", "make one with worldcode init")
        return "main" if "main" in names else names[0]

    def has_part(self, commit: commits.Commit, *parts: str) -> bool:
        """Whether the program imports any of these modules of `worldcode.parts`. It spares reading a large state."""
        modules = self._modules.get(commit.program, lambda: set(reader.program_at(self.store, commit.id)["modules"]))
        return any(f"worldcode.parts.{part}" in modules for part in parts)

    def frame(self) -> Frame:
        path, rows = self.store.file, self.summaries.all()
        pending = {row.id for row in rows if row.status == "pending"}
        name = self.store.name if path is None else path.parent.name if path.name == ".worldcode" else path.name
        attempts, flags = asks.attempts(self.store), self.flags.listed(dismissed=False)
        asked = f"{self.flags.stamp} {hash(tuple(attempt['id'] for attempt in attempts))}"
        return Frame(name, self.read_only, len(pending) + len(attempts) + len(flags), self.summaries.stamp, asked)

    def close(self) -> None:
        self.player.close()
        self.eyes.close()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
