"""Tells who is present to hear an event, since only they may be shown their secrets in it.

That is whoever existed when the running call began, and whoever it has made since.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol

from worldcode_vm import meter
from worldcode_vm.errors import Failed
from worldcode_vm.state.journal import mode

from ..context import Context
from ..definitions import Definition
from ..failures import Stopped
from ..program import Program
from .membership import SMALL_COST, Membership
from .watch import RosterWatch

_MOST_TRIES = 4  # of one act, before the whole of @agents is run for it
_EVERYONE = object()


class _Session(Protocol):
    """What the attendance needs of its session."""

    program: Program
    world: Any
    roster: dict[str, None]
    doubt: Membership | None
    calls: int
    printed: list[str] | None
    running: tuple[Definition | None, Context | None]

    def list_agents(self) -> dict[str, None]: ...
    def refresh_roster(self) -> None: ...
    def has_agent(self, name: str) -> bool: ...


class Attendance:
    """Answers for one session, and seldom has to run the whole of @agents.

    While the roster is in doubt, who existed when a call began cannot be seen from half-way through it. An act that
    needs to know is undone, the question is settled, and the act is made again. Other calls begin with no doubt.
    """

    def __init__(self, session: _Session) -> None:
        self._session = session
        self._at_start: dict[str, bool] | None = None  # what is known of who existed, in an act that began in doubt
        self._question: Any = None  # the name, or _EVERYONE, for which that act has been halted
        self._needs_everyone = False  # an act has needed the whole roster, so later ones may too
        self._search: tuple[dict[str, None], Membership] | None = None  # with the roster for which it was made

    def is_in_doubt(self) -> bool:
        """Whether a call that is about to begin could be misled by a roster that is out of date."""
        return not mode.calling and self._session.program.attached(RosterWatch).events_need_attendance

    def make_act(self, ctx: Context, write: Callable[[], None]) -> None:
        """Make an act by calling `write`, and again if need be. Nothing may be observing the session."""
        session = self._session
        if self._needs_everyone:
            session.refresh_roster()
        line_count, at_start = len(session.printed or ()), {ctx.actor: True}
        while True:
            self._at_start, self._question = at_start, None
            try:
                return write()
            except Failed:
                if self._question is None:
                    raise
            finally:
                self._at_start = None
            ctx._random = None
            del (session.printed or [])[line_count:]
            self._needs_everyone |= self._question is _EVERYONE
            if self._needs_everyone or len(at_start) >= _MOST_TRIES:
                session.refresh_roster()
            else:
                at_start[self._question] = session.has_agent(self._question)

    def _ask_and_retry(self, question: Any) -> NoReturn:
        if meter.halted is None:
            self._question = question
        meter.halt("refused", "the act must be made again")

    def everyone(self) -> Collection[str]:
        """Who hears an event that is addressed to all."""
        if self._at_start is not None and self._session.doubt is not None:
            self._ask_and_retry(_EVERYONE)
        return self._session.roster or self._list_agents()

    def includes(self, name: str) -> bool:
        """Whether an agent of this name is present."""
        session = self._session
        if self._at_start is None or session.doubt is None:
            existed: bool | None = name in session.roster
        else:
            existed = self._at_start.get(name)
        if existed or (exists := self._look_for(name)):
            return True
        if existed is None:
            self._ask_and_retry(name)
        return exists is None and name in self._list_agents()

    def _look_for(self, name: str) -> bool | None:
        """Whether @agents lists `name` now, if that is quickly told. It costs the running call no fuel."""
        session = self._session
        if session.program.first("agents") is None:
            return False
        with self._aside():
            if self._search is None or self._search[0] is not session.roster:
                self._search = session.roster, Membership(session, SMALL_COST)
            self._search[1].note_change()
            return self._search[1].holds(name)

    def _list_agents(self) -> Collection[str]:
        """Run @agents, at the running call's expense."""
        spent = meter.spent
        try:
            with self._aside():
                return self._session.list_agents()
        except Stopped:  # the state is half made, and with no owner the secret stays hidden
            return ()
        finally:
            meter.charge(4 + meter.spent - spent)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Within the block, other code may be called, and may read any secret."""
        running, watcher, mode.on_secret = self._session.running, mode.on_secret, None
        try:
            yield
        finally:
            self._session.running, mode.on_secret = running, watcher
