"""One world in the worker: its state, and the checked calls that may read or change it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from worldcode_vm import meter
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.plain_data import Exporter
from worldcode_vm.state import changes, journal
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import kind_of

from ..protocol import observations
from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.steps import Event
from .context import Context
from .definitions import Definition
from .failures import Stopped, blamed, unmetered
from .handles import Goal, checked_goal
from .news import News
from .program import Program
from .roster.membership import Membership
from .roster.watch import Change
from .secrets.guard import Secrets

MOST_PRINTED = 1_000  # lines in one request


class Observer(Protocol):
    """Told of each call that may write."""

    def begin(self, definition: Definition, actor: str | None) -> None: ...
    def end(self, kept: bool) -> None: ...


class Session:
    def __init__(self, program: Program, printed: list[str] | None = None) -> None:
        self.program = program
        self.world: Any = None
        self.tick = 0
        self.standing: dict[str, Any] = {}  # replaced whole, never changed, so that undoing is cheap
        self.roster: dict[str, None] = {}
        self.doubt: Membership | None = None  # set within a tick, once `roster` may be out of date
        self.news = News([], [], [])
        self.memory: dict[str, str] = {}  # each policy's ctx.memory, packed
        self.events: list[Event] = []  # of the step in hand
        self.size = 0  # at least the encoded size of the state
        self.carried_from: Any = None  # the state under the previous program, for a migration
        self.changed_kinds: list[str] = []  # by the patch that led here
        self.cases: Any = ()  # counterexamples that came with the input in hand, for any program that it holds
        self.examined: list[Any] | None = None  # if a list, it is told of each program that passes
        self.ruling: dict[str, Any] | None = None  # the one that is being applied
        self.by_a_person = False  # the between-tick input in hand
        self.secrets = Secrets(self)
        self._guard = self.secrets.guard
        self.observer: Observer | None = None
        self.calls = 0
        self.printed = printed
        self.running: tuple[Definition | None, Context | None] = (None, None)
        self._export_view = Exporter("view_bytes", self.secrets.shown, strict=False)
        program.machine.on_print = self.print

    def print(self, line: str) -> None:
        if self.printed is not None and len(self.printed) <= MOST_PRINTED:
            definition, ctx = self.running
            tag = f"tick {ctx.tick if ctx else self.tick}, {definition.title if definition else 'loading'}"
            tag += f", {ctx.actor}" if ctx and ctx.actor else ""
            full = len(self.printed) == MOST_PRINTED
            self.printed.append("[more printed lines were left out]" if full else f"[{tag}] {line[:10_000]}")

    def plant(self, plain: Any) -> None:
        """Make `plain` the state. Raises Mismatch if it does not fit. Work on the whole state is not metered."""
        meter.limits = self.program.limits
        with unmetered():
            world = self.program.world._vm_shape.build(plain)
            self.program.world._vm_shape.check(world)
        world._vm_up = journal.ROOT
        self.uproot()
        self.world = world
        journal.commit()

    def uproot(self) -> None:
        if self.world is not None:
            self.world._vm_up = None
            journal.loose.append(self.world)
            self.world = None

    def close(self) -> None:
        journal.rollback(0)
        self.uproot()
        journal.commit()

    def save(self) -> tuple[Any, ...]:
        return journal.savepoint(), self.tick, self.standing, self.roster, self.doubt, self.news

    def restore(self, saved: tuple[Any, ...]) -> None:
        mark, self.tick, self.standing, self.roster, self.doubt, self.news = saved
        journal.rollback(mark)
        self.events = []

    @contextmanager
    def undone(self) -> Iterator[None]:
        """For trying something out. Nothing that happens in it lasts, or is printed."""
        saved, printed, self.printed = self.save(), self.printed, None
        try:
            yield
        finally:
            self.restore(saved)
            self.printed = printed

    @property
    def silenced(self) -> list[str]:
        names: list[str] = self.standing.get("silenced", [])
        return names

    @property
    def proposals(self) -> list[dict[str, Any]]:
        entries: list[dict[str, Any]] = self.standing.get("proposals", [])
        return entries

    def proposed_by(self, author: str) -> list[observations.ProposalStatus]:
        own = (entry for entry in self.proposals if entry["author"] == author)
        return [
            {"id": entry["id"], "why": entry["why"], "status": entry["status"], "verdict": entry["verdict"]}
            for entry in own
        ]

    def part(self, field: str | None) -> Any:
        """The standard part in a field of World, read past any `Secret`; or None for no field."""
        return field and getattr(self.world, self.world._vm_fields[field].slot)

    def amend(self, **changed: Any) -> None:
        self.standing = {**self.standing, **changed}

    def enter(self, proposal: str, author: str | None, tick: int, source: str, why: str, status: str) -> None:
        entry = {"id": proposal, "author": author, "tick": tick, "source": source, "why": why}
        self.amend(proposals=[*self.proposals, {**entry, "status": status, "verdict": ""}])

    def decide(self, proposal: str, status: str, verdict: str) -> None:
        entries = self.proposals
        if any(entry["id"] == proposal for entry in entries):
            decided = {"status": status, "verdict": verdict}
            self.amend(proposals=[entry | decided if entry["id"] == proposal else entry for entry in entries])

    def write(self, definition: Definition, function: Callable[..., Any], ctx: Context | None, *args: Any) -> None:
        """Make a call that may change the state. If it fails, it leaves no trace and raises Failed."""
        self.calls += 1
        self.running = definition, ctx
        events, standing, observer = len(self.events), self.standing, self.observer
        actor = ctx.actor if ctx else None
        if observer:
            observer.begin(definition, actor)
        try:
            self.program.machine.call(function, args, "rule_fuel" if actor is None else "action_fuel", True)
        except Failed:
            del self.events[events:]
            self.standing = standing
            if observer:
                observer.end(False)
            raise
        if observer:
            observer.end(True)

    def must_write(self, definition: Definition, function: Callable[..., Any], ctx: Context | None, *args: Any) -> None:
        try:
            self.write(definition, function, ctx, *args)
        except Failed as failure:
            raise Stopped(blamed(failure, definition, None)) from None

    def read(self, definition: Definition, convert: Callable[[Any], Any]) -> Any:
        """Call a function of the world alone, and convert its result under the same fuel."""
        self.calls += 1
        self.running = definition, None
        try:
            return self.program.machine.call(lambda: convert(definition.function(self.world)), (), "rule_fuel")
        except Failed as failure:
            raise Stopped(blamed(failure, definition, None)) from None

    def look(self, definition: Definition, function: Any, agent: str, tick: int, convert: Callable[[Any], Any]) -> Any:
        """Call a function of (world, ctx) that may read only what `agent` may see."""
        self.calls += 1
        ctx = Context(self, definition, tick, agent)
        self.running = definition, ctx
        self.secrets.viewer = agent
        watcher, mode.on_secret = mode.on_secret, self._guard
        try:
            return self.program.machine.call(_converted, (convert, function, self.world, ctx), "action_fuel")
        except Failed as failure:
            raise Stopped(blamed(failure, definition, agent, refusable=False)) from None
        finally:
            mode.on_secret = watcher

    def view(self, agent: str) -> Any:
        for found in self.program.roles["view"]:
            return self.look(found, found.function, agent, self.tick, self._export_view)
        return {}

    def last_view_size(self) -> int:
        return self.program.limits.view_bytes - self._export_view.room if self.program.roles["view"] else 0

    def brief(self, agent: str) -> observations.Goal:
        """The agent's goal, with at least its `objective`."""
        for found in self.program.roles["brief"]:
            goal: observations.Goal = self.look(found, found.function, agent, self.tick, self._export_brief)
            return goal
        return {"objective": ""}

    def _export_brief(self, brief: Any) -> Any:
        if type(brief) is str:
            return {"objective": self._export_view(brief)}
        if type(brief) is not Goal:
            hint = "return text, such as an f-string"
            raise Misuse(f"a brief must be a str or a goal(...), not {kind_of(brief)}", hint)
        return checked_goal(self._export_view({part: getattr(brief, part) for part in Goal.__slots__}))

    def offers(self, action: Definition, agent: str, tick: int) -> bool:
        when = action.options.get("when")
        return when is None or bool(self.look(action, when, agent, tick, bool))

    def present(self) -> dict[str, None]:
        """Who exists, by what @agents says now."""
        found = self.program.one("agents")
        roster: dict[str, None] = {} if found is None else self.read(found, _roster)
        return roster

    def require_agent(self, agent: str) -> None:
        if agent not in self.roster:
            raise Stopped(Problem("parameter", f"there is no agent {agent!r}"))

    def call_roll(self) -> None:
        self.roster, self.doubt = self.present(), None

    def update_roster(self, mark: int) -> None:
        """Take account of what has been written since the journal's savepoint `mark`."""
        change = self.program.roster_watch.change_since(mark)
        if change is Change.ASK_AGAIN:
            self.call_roll()
        elif change is Change.CHECK_EACH:
            self.doubt = self.doubt or Membership(self)
            self.doubt.note_change()

    def has_agent(self, name: str) -> bool:
        """Whether @agents lists `name` now. It costs a running call no fuel."""
        if self.doubt is None:
            return name in self.roster
        running, watcher, mode.on_secret = self.running, mode.on_secret, None
        try:
            if (is_listed := self.doubt.holds(name)) is not None:
                return is_listed
            self.call_roll()
            return name in self.roster
        finally:
            self.running, mode.on_secret = running, watcher

    def dump(self) -> bytes:
        state = encode(self.world._vm_dump())
        self.size = len(state)
        return state

    def change(self) -> bytes:
        """The net change since the last commit, encoded. Raises Stopped if the state has outgrown its limit."""
        found = changes.since(0, self.world)
        change = encode(found) if found else b""
        self.size += len(change)
        self.check_size()
        return change

    def check_size(self) -> None:
        limit = self.program.limits.state_bytes
        if self.size > limit and len(self.dump()) > limit:
            hint = "if this is meant, raise state_bytes under [limits] in scenario.toml"
            raise Stopped(Problem("state_bytes", f"the state is over the limit state_bytes = {limit:,}", hint=hint))


def _converted(convert: Callable[[Any], Any], function: Any, world: Any, ctx: Context) -> Any:
    return convert(function(world, ctx))


def _roster(names: Any) -> dict[str, None]:
    if type(names) is not list:
        raise Misuse(f"@agents must return a list of names, not {kind_of(names)}", "use list(...)")
    meter.charge(len(names) // meter.COPIED)
    if not {str}.issuperset(map(type, names)):
        raise Misuse("every agent's name must be a str", "use str(name)")
    roster = dict.fromkeys(names)
    if len(roster) != len(names):
        raise Misuse("two agents have the same name", "list each name once")
    return roster
