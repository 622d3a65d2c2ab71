"""What all requests share: the repository, the Explorer that reads it, and the runs in hand."""

from contextlib import suppress
from typing import Annotated, NamedTuple

from fastapi import Depends, Request

from ..api.explorer import Explorer
from ..api.repository import Repository
from ..protocol.errors import UsageError
from .background_runs import Player


class Frame(NamedTuple):
    """What the bar at the top of each page shows."""

    name: str
    read_only: bool
    pending: int
    stamp: int  # rises with each decision on any branch
    asks: str  # changes with the flags, and with the attempts that wait


class Site:
    def __init__(self, repository: Repository, read_only: bool) -> None:
        self.repository = repository
        self.read_only = read_only
        self.explorer = Explorer(repository)
        self.player = Player(self.writing)

    def warm(self) -> None:
        """Get ready for the likeliest first requests. If this fails, they will say why."""
        with suppress(Exception):
            head = self.explorer.moment(self.branch(None))
            head.previous().state_size()
            head.agents()

    def writing(self) -> Repository:
        """A connection of its own, so that no page reads half of a transaction, or waits for one."""
        return self.repository.reopen()

    def branch(self, name: str | None) -> str:
        """`name`, or else main, or else the first branch."""
        if name is not None:
            return self.repository.branch(name).name
        names = list(self.explorer.heads())
        if not names:
            raise UsageError("this repository has no branch yet", "make one with worldcode init")
        return "main" if "main" in names else names[0]

    def _name(self) -> str:
        file = self.repository.file
        if file is None:
            return self.repository.location
        return file.parent.name if file.name == ".worldcode" else file.name

    def frame(self) -> Frame:
        pending = {row.id for row in self.explorer.proposals() if row.status == "pending"}
        attempts = self.explorer.waiting()
        flags = self.explorer.flags()
        decision_stamp, flag_stamp = self.explorer.stamps
        asks = f"{flag_stamp} {hash(tuple(attempt['id'] for attempt in attempts))}"
        return Frame(self._name(), self.read_only, len(pending) + len(attempts) + len(flags), decision_stamp, asks)

    def close(self) -> None:
        self.player.close()
        self.explorer.close()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
