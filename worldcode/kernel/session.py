"""One world in the worker: its state, and the checked calls that may read or change it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from worldcode_vm import meter
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.limits import how_to_raise
from worldcode_vm.plain_data import Exporter
from worldcode_vm.state import changes, journal
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import kind_of

from ..protocol import observations
from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import Input, Notice
from ..protocol.steps import Event, ProposalEntry, Standing
from .context import Context
from .definitions import Definition
from .failures import Stopped, problem_in_call, unmetered
from .handles import Goal, checked_goal
from .news import News
from .program import Program
from .roster.attendance import Attendance
from .roster.membership import Membership
from .roster.watch import RosterWatch
from .secrets.guard import Secrets

MOST_PRINTED = 1_000  # lines in one request
Value = TypeVar("Value")
# The journal's mark, the tick, the standing, the roster, any doubt about it, and the news. It is made for each try of
# an act, so it is a plain tuple.
Savepoint = tuple[int, int, Standing, dict[str, None], Membership | None, News]


class Observer(Protocol):
    """Something that is told when each call that may write begins, and whether its writes were kept."""

    def begin(self, definition: Definition, actor: str | None) -> None: ...
    def end(self, kept: bool) -> None: ...


class Session:
    """A program with a state. Every call into the world's code goes through one of its methods, or is in a series.

    The agents' calls of a tick are made in series, by `Turns` and `choose_acts`, unless something must see each one.
    """

    allows_series = True

    def __init__(self, program: Program, printed: list[str] | None = None) -> None:
        self.program = program
        self.world: Any = None
        self.tick = 0
        self.standing: Standing = {"seed": 0, "params": {}}  # replaced whole, never changed, so that undoing is cheap
        self.roster: dict[str, None] = {}  # the agents, in the order that @agents gives
        self.doubt: Membership | None = None  # set within a tick, once `roster` may be out of date
        self.news = News([], [], [])
        self.memory: dict[str, str] = {}  # each policy's ctx.memory, packed
        self.events: list[Event] = []  # of the step in hand
        self.size = 0  # at least the encoded size of the state
        self.carried_from: Any = None  # the state under the previous program, for a migration
        self.current_input: Input | None = None  # the one whose arguments the running call was given, if any
        self.by_a_person = False  # whether a person gave the input in hand, between ticks
        self._attendance = Attendance(self)
        self.secrets = Secrets(self, self._attendance)
        self._guard = self.secrets.guard
        self.observer: Observer | None = None
        self._roster_watch: RosterWatch | None = None  # looked up at the first action
        self.calls = 0  # into the world's code so far, by which the gate counts its effort
        self.printed = printed
        self.running: tuple[Definition | None, Context | None] = (None, None)
        self._export_view = Exporter("view_bytes", self.secrets.shown, strict=False).copy
        self.policy_exporter = Exporter(
            "view_bytes", self.secrets.shown, strict=False, for_program=True, keeps_classes=True
        )
        program.machine.on_print = self.print

    def print(self, line: str) -> None:
        """Keep a line that the world printed, tagged with the tick and the call that printed it."""
        if self.printed is not None and len(self.printed) <= MOST_PRINTED:
            definition, ctx = self.running
            tag = f"tick {ctx.tick if ctx else self.tick}, {definition.title if definition else 'loading'}"
            if ctx and ctx.actor:
                tag += f", {ctx.actor}"
            full = len(self.printed) == MOST_PRINTED
            self.printed.append("[more printed lines were left out]" if full else f"[{tag}] {line[:10_000]}")

    def load_state(self, plain: Any) -> None:
        """Make `plain` the state. Raises Mismatch if it does not fit. Work on the whole state is not metered."""
        meter.limits = self.program.limits
        with unmetered():
            world = self.program.world._vm_shape.build(plain)
            self.program.world._vm_shape.check(world)
        world._vm_up = journal.ROOT
        self._drop_state()
        self.world = world
        journal.commit()

    def continue_from(self, other: "Session") -> None:
        """Take over all that `other` holds between steps, but for its state."""
        self.tick = other.tick
        self.standing = other.standing
        self.roster = other.roster
        self.news = other.news
        self.memory = dict(other.memory)
        self.size = other.size

    def _drop_state(self) -> None:
        if self.world is not None:
            self.world._vm_up = None
            journal.loose.append(self.world)
            self.world = None

    def close(self) -> None:
        journal.rollback(0)
        self._drop_state()
        journal.commit()
        # A session is in cycles, so it would keep these until the next full collection.
        self.world, self.roster, self.news = None, {}, News([], [], [])

    def save(self) -> Savepoint:
        """A point that `restore` can go back to."""
        return journal.savepoint(), self.tick, self.standing, self.roster, self.doubt, self.news

    def restore(self, saved: Savepoint) -> None:
        mark, self.tick, self.standing, self.roster, self.doubt, self.news = saved
        journal.rollback(mark)
        self.events = []

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Undo whatever happens in the block, and print none of it."""
        saved = self.save()
        printed, self.printed = self.printed, None
        try:
            yield
        finally:
            self.restore(saved)
            self.printed = printed

    @property
    def silenced(self) -> list[str]:
        return self.standing.get("silenced", [])

    @property
    def proposals(self) -> list[ProposalEntry]:
        return self.standing.get("proposals", [])

    def proposed_by(self, author: str) -> list[observations.ProposalStatus]:
        """What has become of each of an author's proposals."""
        return [_status_of(entry) for entry in self.proposals if entry["author"] == author]

    def part(self, field: str | None) -> Any:
        """The standard part in a field of World, read past any `Secret`; or None for no field."""
        return field and getattr(self.world, self.world._vm_fields[field].slot)

    def add_proposal(
        self, proposal: str, author: str | None, tick: int, source: str, why: str, status: str, hidden: bool = False
    ) -> None:
        """Enter a proposal among those that the world knows of. One that is `hidden` is left out of ctx.proposals."""
        entry = ProposalEntry(id=proposal, author=author, tick=tick, source=source, why=why, status=status, verdict="")
        if hidden:
            entry["hidden"] = True
        self.standing = self.standing | {"proposals": [*self.proposals, entry]}

    def decide_proposal(self, proposal: str, status: str, verdict: str) -> None:
        """Give a proposal a new status, if the world knows of it."""
        if any(entry["id"] == proposal for entry in self.proposals):
            entries = [
                entry | {"status": status, "verdict": verdict} if entry["id"] == proposal else entry
                for entry in self.proposals
            ]
            self.standing = self.standing | {"proposals": entries}

    def add_notice(self, proposal: str, notice: Notice) -> None:
        """Add to what the world knows of the gate's report on a proposal."""
        entries = [
            entry | {"notice": entry.get("notice", {}) | notice} if entry["id"] == proposal else entry
            for entry in self.proposals
        ]
        self.standing = self.standing | {"proposals": entries}

    def write(self, definition: Definition, function: Callable[..., Any], ctx: Context | None, *args: Any) -> None:
        """Make a call that may change the state. If it fails, it leaves no trace and raises Failed."""
        if self.doubt is not None and self._attendance.is_in_doubt():
            if ctx and definition.role == "action" and self.observer is None:
                return self._attendance.make_act(ctx, lambda: self._write(definition, function, ctx, args))
            self.refresh_roster()
        self._write(definition, function, ctx, args)

    def _write(self, definition: Definition, function: Callable[..., Any], ctx: Context | None, args: Any) -> None:
        self.calls += 1
        self.running = definition, ctx
        event_count = len(self.events)
        standing = self.standing
        observer = self.observer
        actor = ctx.actor if ctx else None
        if observer:
            observer.begin(definition, actor)
        try:
            self.program.machine.call(function, args, "rule_fuel" if actor is None else "action_fuel", True)
        except Failed:
            del self.events[event_count:]
            self.standing = standing
            if observer:
                observer.end(False)
            raise
        if observer:
            observer.end(True)

    def must_write(self, definition: Definition, function: Callable[..., Any], ctx: Context | None, *args: Any) -> None:
        """Like `write`, for a call whose failure stops the step. Raises Stopped."""
        try:
            self.write(definition, function, ctx, *args)
        except Failed as failure:
            raise Stopped(problem_in_call(failure, definition, None)) from None

    def read(self, definition: Definition, convert: Callable[[Any], Value]) -> Value:
        """Call a function that takes only the world, and convert its result under the same fuel. Raises Stopped."""
        self.calls += 1
        self.running = definition, None
        try:
            value: Value = self.program.machine.call(lambda: convert(definition.function(self.world)), (), "rule_fuel")
            return value
        except Failed as failure:
            raise Stopped(problem_in_call(failure, definition, None)) from None

    def read_as(
        self, definition: Definition, function: Any, agent: str, tick: int, convert: Callable[[Any], Any]
    ) -> Any:
        """Call a function of (world, ctx) that may read only what `agent` may see, and convert its result."""
        self.calls += 1
        ctx = Context(self, definition, tick, agent)
        self.running = definition, ctx
        self.secrets.viewer = agent
        watcher, mode.on_secret = mode.on_secret, self._guard
        try:
            return self.program.machine.call(_converted, (convert, function, self.world, ctx), "action_fuel")
        except Failed as failure:
            raise Stopped(problem_in_call(failure, definition, agent, refusable=False)) from None
        finally:
            mode.on_secret = watcher

    def view(self, agent: str, for_program: bool = False) -> Any:
        """What the world's @view shows to `agent`, as plain data. Only `for_program` do tuples stay as keys."""
        views = self.program.roles["view"]
        if not views:
            return {}
        export = self.policy_exporter.copy if for_program else self._export_view
        return self.read_as(views[0], views[0].function, agent, self.tick, export)

    def last_view_size(self) -> int:
        """The bytes that the latest view for the program took up."""
        return self.program.limits.view_bytes - self.policy_exporter.room if self.program.roles["view"] else 0

    def brief(self, agent: str) -> observations.Goal:
        """The agent's goal, with at least its `objective`."""
        brief = self.program.first("brief")
        if brief is None:
            return {"objective": ""}
        goal: observations.Goal = self.read_as(brief, brief.function, agent, self.tick, self._export_brief)
        return goal

    def _export_brief(self, brief: Any) -> observations.Goal:
        if type(brief) is str:
            return {"objective": self._export_view(brief)}
        if type(brief) is not Goal:
            hint = "return text, such as an f-string"
            raise Misuse(f"a brief must be a str or a goal(...), not {kind_of(brief)}", hint)
        return checked_goal(self._export_view({part: getattr(brief, part) for part in Goal.__slots__}))

    def offers(self, action: Definition, agent: str, tick: int) -> bool:
        """Whether the action's `when` lets `agent` take it in this tick."""
        when = action.options.get("when")
        return when is None or bool(self.read_as(action, when, agent, tick, bool))

    def list_agents(self) -> dict[str, None]:
        """Run @agents, and give who exists now."""
        agents = self.program.first("agents")
        return {} if agents is None else self.read(agents, lambda names: _as_roster(names, self.roster))

    def require_agent(self, agent: str) -> None:
        """Raise Stopped unless `agent` exists."""
        if agent not in self.roster:
            raise Stopped(Problem("parameter", f"there is no agent {agent!r}"))

    def refresh_roster(self) -> None:
        """Run @agents, and take its answer as the roster."""
        self.roster = self.list_agents()
        self.doubt = None

    def update_roster(self, mark: int) -> None:
        """Take account of what has been written since the journal's savepoint `mark`."""
        if self._roster_watch is None:
            self._roster_watch = self.program.attached(RosterWatch)
        if self._roster_watch.is_touched_since(mark):
            self.doubt_roster()

    def doubt_roster(self) -> None:
        """From now on, look for each agent on its own when it acts or is named."""
        self.doubt = self.doubt or Membership(self)
        self.doubt.note_change()

    def has_agent(self, name: str) -> bool:
        """Whether @agents lists `name` now. It costs a running call no fuel."""
        if self.doubt is None:
            return name in self.roster
        running = self.running
        watcher, mode.on_secret = mode.on_secret, None
        try:
            if (is_listed := self.doubt.holds(name)) is not None:
                return is_listed
            self.refresh_roster()
            return name in self.roster
        finally:
            self.running = running
            mode.on_secret = watcher

    def dump(self) -> bytes:
        """The whole state, encoded."""
        state = encode(self.world._vm_dump(), is_finite=True)
        self.size = len(state)
        return state

    def change(self) -> bytes:
        """The net change since the last commit, encoded. Raises Stopped if the state has outgrown its limit."""
        net_change = changes.since(0, self.world)
        change = encode(net_change, is_finite=True) if net_change else b""
        self.size += len(change)
        self.check_size()
        return change

    def check_size(self) -> None:
        """Raise Stopped if the state is over its limit. It is encoded only if the estimate says that it may be."""
        limit = self.program.limits.state_bytes
        if self.size > limit and len(self.dump()) > limit:
            hint = f"if this is meant, {how_to_raise('state_bytes', self.program.limits)}"
            raise Stopped(Problem("state_bytes", f"the state is over the limit state_bytes = {limit:,}", hint=hint))


def _status_of(entry: ProposalEntry) -> observations.ProposalStatus:
    status = observations.ProposalStatus(
        id=entry["id"], why=entry["why"], status=entry["status"], verdict=entry["verdict"]
    )
    if entry["status"] != "committed" and (obstacle := entry.get("notice", {}).get("obstacle")):
        status["obstacle"] = obstacle
    return status


def _converted(convert: Callable[[Any], Any], function: Any, world: Any, ctx: Context) -> Any:
    return convert(function(world, ctx))


def _as_roster(names: Any, last_roster: dict[str, None]) -> dict[str, None]:
    if type(names) is not list:
        raise Misuse(f"@agents must return a list of names, not {kind_of(names)}", "use list(...)")
    meter.charge(len(names) // meter.COPIED)
    if not {str}.issuperset(map(type, names)):
        raise Misuse("every agent's name must be a str", "use str(name)")
    if names == list(last_roster):  # as in most ticks; among a million agents, a new dict takes a quarter of a second
        return last_roster
    roster = dict.fromkeys(names)
    if len(roster) != len(names):
        raise Misuse("two agents have the same name", "list each name once")
    return roster
