"""Decides who may see a secret field, and stops a view that reads one which its viewer may not see."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, Protocol

from worldcode_vm import meter
from worldcode_vm.errors import Failed
from worldcode_vm.plain_data import SecretFilter
from worldcode_vm.state import journal
from worldcode_vm.state.containers import DictNode
from worldcode_vm.state.journal import FROZEN, ROOT, mode

from ...protocol.project import Project
from ..program import Program
from .ownership import Ownership

# The agent who owns a Record, and its judge: the nearest Record at or above it that has a `visible_to` method.
# Every read of a secret makes one, so it is a plain tuple.
Custody = tuple[str | None, Any]
_LONGEST_PATH = range(5_000)
_OWN_ONLY = "show only the actor's own secrets, or have a rule publish the figure in a plain field"
_NO_OWNER = (
    "it is nobody's secret: if a dict above it is keyed by agents, declare that dict[Agent, ...]; "
    "or give its Record a visible_to method, or have a rule publish the figure in a plain field"
)


class _Session(Protocol):
    """What the guard needs of its session."""

    program: Program
    world: Any


class _Attendance(Protocol):
    """Tells who is present to hear an event."""

    def roster_for(self, agents: list[str] | None) -> Collection[str]: ...
    def require_whole_roster(self) -> None: ...


def _all_see(custody: Custody, field: str, agents: Iterable[str], ask: Callable[[Any, str, str], bool]) -> bool:
    """Whether all of `agents` may see a field. The judge decides if there is one; otherwise only the owner may."""
    owner, judge = custody
    return all(agent == owner if judge is None else ask(judge, agent, field) for agent in agents)


class Secrets:
    """Answers, for one session, whether a secret may be shown. `viewer` is the agent whose view is being made."""

    def __init__(self, session: _Session, attendance: _Attendance) -> None:
        self.session = session
        self._attendance = attendance
        self.viewer = ""
        self._keyed_fields = frozenset[
            str
        ]()  # World's dicts whose keys alone decide, once the analysis has been needed

    @cached_property
    def _ownership(self) -> Ownership:
        ownership = self.session.program.attached(Ownership)
        if not self.session.program.judges:
            self._keyed_fields = ownership.keyed_fields
        return ownership

    def _custody(self, record: Any) -> Custody | None:
        """The agent who owns `record`, and the Record that decides who sees it. None if it is not in the state."""
        node = record
        owner = None
        judges = self.session.program.judges
        for _ in _LONGEST_PATH:
            up = node._vm_up
            if judges and type(node) in judges:
                return (None, node) if journal.rooted(node) else None
            if up is ROOT:
                return owner, None
            if up is None or up is FROZEN:
                break
            if type(up) is DictNode:
                ownership = self._ownership
                if up._vm_key in ownership.keyed_fields and getattr(up._vm_up, "_vm_up", None) is ROOT:
                    # The usual case, a dict in World itself. No key lies further out.
                    return f"{node._vm_key}", up._vm_up if judges and type(up._vm_up) in judges else None
                if (named := ownership.named_by_key(node)) is not None:
                    owner = named
            node = up
        return None

    def _ask(self, judge: Any, agent: str, field: str) -> bool:
        """Call the judge's `visible_to`, which may itself read any secret. Raises Failed."""
        watcher = mode.on_secret
        mode.on_secret = None
        try:
            arguments = (self.session.world, agent, field)
            return bool(self.session.program.machine.call(judge.visible_to, arguments, "action_fuel"))
        finally:
            mode.on_secret = watcher

    def _ask_and_pay(self, judge: Any, agent: str, field: str) -> bool:
        """Ask the judge at the running call's expense, and halt that call if the judge fails."""
        spent = meter.spent
        try:
            return self._ask(judge, agent, field)
        except Failed as failure:  # if the view could catch this, its text could carry the secret
            problem = failure.problems[0]
            where = Project(self.session.program.written).in_words(problem.line)
            meter.halt("error", f"{type(judge).__name__}.visible_to failed at {where}: {problem.message}")
        finally:
            meter.charge(4 + meter.spent - spent)

    def shown(self, record: Any, field: str) -> bool:
        """Whether the viewer may see this field. Every view passes through here, so the usual case comes first."""
        up = record._vm_up
        if type(up) is DictNode and up._vm_key in self._keyed_fields and up._vm_up is self.session.world:
            return f"{record._vm_key}" == self.viewer
        custody = self._custody(record)
        if custody is None:
            return True  # it is not in the state, so the caller made it
        owner, judge = custody
        return owner == self.viewer if judge is None else self._ask_and_pay(judge, self.viewer, field)

    def guard(self, record: Any, field: str) -> None:
        """Halt the running call unless the viewer may see this field."""
        if not self.shown(record, field):
            meter.halt(
                "secret",
                f"it reads the secret {journal.name_of(record, field)}, which {self.viewer} may not see",
                _NO_OWNER if self._custody(record) == (None, None) else _OWN_ONLY,
            )

    def is_peek(self, record: Any, field: str, agents: list[str]) -> bool:
        """Whether reading this field uses a secret that not all of `agents` may see.

        The gate asks, for its own notes. It costs the running call nothing, and cannot make it fail.
        """
        custody = self._custody(record)
        try:
            return custody is not None and not (agents and _all_see(custody, field, agents, self._ask))
        except Failed:  # it may be asked half-way through a call, where no view ever could be
            return True

    def shown_to_all(self, agents: list[str] | None) -> SecretFilter:
        """A test of whether all who hear an event may see a secret in its data. None stands for everyone.

        It applies to Records in the data. To disclose a secret on purpose, a world passes the field itself.
        """
        roster: Collection[str] | None = None

        def shown(record: Any, field: str) -> bool:
            nonlocal roster
            if roster is None:
                roster = self._attendance.roster_for(agents)
            custody = self._custody(record)  # None if it has left the state, or is about to enter
            if custody is None or (agents is None and custody[1] is None):
                return False
            if agents is None:
                self._attendance.require_whole_roster()
            hearers = roster if agents is None else agents
            if custody[0] not in roster:  # an owner that has left hears nothing
                custody = None, custody[1]
            return bool(hearers) and _all_see(custody, field, meter.metered(hearers), self._ask_and_pay)

        return shown
