"""Tells who is present to hear an event, since only they may be shown their secrets in it.

That is whoever existed when the running call began, and whoever it has made since.
"""

from collections.abc import Callable, Collection
from typing import Protocol

from worldcode_vm import meter
from worldcode_vm.errors import Failed
from worldcode_vm.state import journal
from worldcode_vm.state.journal import mode

from ...protocol.steps import Event, Standing
from ..context import Context
from ..definitions import Definition
from ..failures import Stopped
from ..program import Program
from ..secrets.ownership import Ownership
from .membership import Membership


class _Session(Protocol):
    """What the attendance needs of its session."""

    program: Program
    roster: dict[str, None]
    doubt: Membership | None
    events: list[Event]
    standing: Standing
    printed: list[str] | None
    running: tuple[Definition | None, Context | None]

    def list_agents(self) -> dict[str, None]: ...
    def refresh_roster(self) -> None: ...
    def has_agent(self, name: str) -> bool: ...


class Attendance:
    """Answers for one session, and seldom has to run the whole of @agents.

    While the roster is in doubt, who existed when a call began cannot be seen from half-way through it. An act that
    needs to know goes on with guesses. Then it is undone, they are checked, and it is made again. Other calls begin
    with no doubt.
    """

    def __init__(self, session: _Session) -> None:
        self._session = session
        self._at_start: dict[str, bool] | None = None  # what is known of who existed, in an act that began in doubt
        self._guessed: dict[str, None] = {}  # the agents that this act has taken to exist
        self._guessed_everyone = False
        # An act has needed the whole roster, so later ones may too. Only time depends on this.
        self._needs_everyone = False

    def is_in_doubt(self) -> bool:
        """Whether a call that is about to begin could be misled by a roster that is out of date."""
        return not mode.calling and self._session.program.attached(Ownership).emits_secrets

    def make_act(self, ctx: Context, write: Callable[[], None]) -> None:
        """Make an act by calling `write`, and again if need be. Nothing may be observing the session."""
        session = self._session
        if self._needs_everyone:
            session.refresh_roster()
        mark, standing = journal.savepoint(), session.standing
        event_count, line_count = len(session.events), len(session.printed or ())
        at_start = {ctx.actor: True}
        while not self._is_made_without_guesses(write, at_start):
            journal.rollback(mark)
            session.standing, ctx._random = standing, None
            del session.events[event_count:]
            del (session.printed or [])[line_count:]
            if self._guessed_everyone:
                self._needs_everyone = True
                session.refresh_roster()
            else:
                at_start |= {name: session.has_agent(name) for name in self._guessed}

    def _is_made_without_guesses(self, write: Callable[[], None], at_start: dict[str, bool]) -> bool:
        """Call `write`, knowing `at_start`. If it fails without a guess, that is raised."""
        self._at_start, self._guessed, self._guessed_everyone = at_start, {}, False
        try:
            write()
        except Failed:
            if not (self._guessed or self._guessed_everyone):
                raise
        finally:
            self._at_start = None
        return not (self._guessed or self._guessed_everyone)

    def roster_for(self, agents: list[str] | None) -> Collection[str]:
        """Who of an event's `agents` exists, and perhaps others. For None, see `require_whole_roster`.

        The roster is that of the call's start, so it lacks an agent that the call has made. Then @agents runs again, at
        the call's expense. That cost is part of the semantics, so there is no quicker way.
        """
        session = self._session
        if self._is_unsure():
            if all(map(self._existed, meter.metered(agents or ()))):
                return session.roster if agents is None else set(agents)
        elif session.roster and all(agent in session.roster for agent in meter.metered(agents or ())):
            return session.roster
        running, spent = session.running, meter.spent
        watcher, mode.on_secret = mode.on_secret, None
        try:
            return session.list_agents()
        except Stopped:  # the state is half made, and with no owner the secret stays hidden
            return ()
        finally:
            session.running, mode.on_secret = running, watcher
            meter.charge(4 + meter.spent - spent)

    def require_whole_roster(self) -> None:
        """Call this before going through what `roster_for(None)` gave, which may be out of date."""
        if self._is_unsure():
            self._guessed_everyone = True

    def _is_unsure(self) -> bool:
        return self._at_start is not None and self._session.doubt is not None

    def _existed(self, name: str) -> bool:
        """Whether this agent existed when the act began. If that is not known, the guess is yes."""
        assert self._at_start is not None
        if name not in self._at_start:
            self._guessed[name] = None
        return self._at_start.get(name, True)
