"""The loop: choose, step, commit."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.errors import Busy
from worldcode_library.store import Store

from ..engine.programs import Relabel, in_world
from ..engine.worker import Stopped, Worker
from ..history import reading, refs
from ..history.writing import Writer, check_out
from ..patches import proposals
from ..patches.desk import Desk
from ..wire.errors import Paused, Problem, UsageError, WorkerDied, WorldError
from .docket import Docket
from .hosting import Host
from .scenario import Scenario
from .settings import Settings, load

_FAULTS_SHOWN = 5


class Summary(NamedTuple):
    branch: str
    tick: int
    commit: str
    state_hash: str
    ticks: int  # run just now, as are the counts
    ok: int
    refused: int
    faults: int
    invalid: int  # model replies that were of no use
    done: bool
    first_faults: list[Problem]
    pending: list[str]


def relabel(store: Store, head: str, settings: Settings) -> Relabel:
    """Line numbers are those of the user's file only until the first patch."""
    is_original = commits.read(store, refs.at_tick(store, head, 0)).program == commits.read(store, head).program
    return in_world(reading.program_at(store, head), settings.world_file if is_original else "world.py (patched)")


def view(store: Store, worker: Worker, ref: str, agent: str) -> Any:
    name = refs.resolve(store, ref)
    try:
        return check_out(store, worker, name, printing=True).view(agent)
    except Stopped as stopped:
        place = relabel(store, name, load(store, refs.branch_of(store, ref)))
        raise WorldError("the view failed", problems=tuple(map(place, stopped.problems))) from None


class Run:
    """One process's hold on a branch."""

    def __init__(self, store: Store, branch: str, settings: Settings) -> None:
        self.store, self.branch, self.settings = store, branch, settings
        self.desk = Desk(store, branch, settings.scenario.rules())
        self.docket = Docket(self.desk, settings.scenario)
        self.counts: Counter[str] = Counter()
        self.faults: dict[tuple[str, int], Problem] = {}
        self._writer: Writer | None = None
        self._worker: Worker | None = None

    @property
    def writer(self) -> Writer:
        if self._writer is None:
            self._worker, head = Worker(self.desk.rules.allowance), refs.head(self.store, self.branch)
            self._writer = Writer(
                self.store, self.branch, check_out(self.store, self._worker, head, printing=True), head
            )
        return self._writer

    @property
    def head(self) -> commits.Commit:
        if self._writer and self._writer.head:
            return self._writer.head
        return commits.read(self.store, refs.head(self.store, self.branch))

    def _let_go(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker = self._writer = None

    @contextmanager
    def holding(self, wait: float = 0) -> Iterator["Run"]:
        refs.head(self.store, self.branch)
        with self.store.hold(self.branch, wait):
            try:
                yield self
            finally:
                self._let_go()

    def _surviving(self, work: Callable[[], None]) -> None:
        """A dead worker costs only the step in flight, which a new one tries once more."""
        try:
            work()
        except WorkerDied as died:
            self._let_go()
            if not died.from_outside:  # out of time or memory, and it would be again
                raise
            work()

    def settle(self) -> None:
        self._surviving(lambda: self.docket.settle(self.writer))

    def land_approved(self) -> None:
        """Land what is approved, unless a run holds the branch: then that run does it."""
        with suppress(Busy):
            while self.docket.with_status("approved"):
                with self.holding():
                    self.settle()

    def on_behalf_of(self, agent: str | None, draft: proposals.Proposal) -> proposals.Proposal:
        """A person's draft, under the limits of the agent that it is proposed as."""
        if agent is None:
            return draft
        if draft["amend"]:
            raise UsageError("only a person can amend what is protected", "leave out --as or --amend")
        with Worker(self.desk.rules.allowance) as worker:
            check_out(self.store, worker, draft["base"]).require_agent(agent)
        return draft | {"may_change": self.settings.scenario.may_change(agent)}

    def between_ticks(self, given: Any) -> None:
        try:
            self.writer.commit(self.writer.engine.step([given]))
        except Stopped as stopped:
            raise WorldError(
                f"the {given['kind']} failed, and was not applied", problems=self._placed(stopped.problems)
            ) from None

    def _placed(self, problems: Any) -> tuple[Problem, ...]:
        return tuple(map(relabel(self.store, self.head.id, self.settings), problems))

    def tick(self, given: list[Any], host: Host | None) -> None:
        """With no `host`, agents that have no given action idle."""
        self._surviving(lambda: self._tick(given, host))

    def _tick(self, given: list[Any], host: Host | None) -> None:
        writer, chosen = self.writer, list(dict.fromkeys(act["agent"] for act in given))
        try:
            hosted, played, memories = host.choose(writer, chosen) if host else ([], [], {})
            policies = host.scenario.policies() if host else None
            step = writer.engine.step(given + hosted, minds=policies, chosen=chosen + played)
        except Stopped as stopped:
            head, problems = self.head, self._placed(stopped.problems)
            kept = {"inputs": stopped.inputs or given, "policies": host is not None, "problem": problems[0].to_json()}
            if problems[0].kind != "parameter":
                self.store.append(self.branch, "stopped", "", {"head": head.id, **kept})
            message = f"tick {head.tick + 1} failed, so {self.branch} stays at tick {head.tick}"
            raise WorldError(message, "mend the world with worldcode propose, then run again", problems) from None
        writer.commit(step, memories)
        self.counts.update(step.counts, ticks=1, invalid=sum(told.get("status") == "invalid" for told in hosted))
        for fault in step.faults:
            if len(self.faults) < _FAULTS_SHOWN and (fault.call, fault.line) not in self.faults:
                self.faults[fault.call, fault.line] = self._placed([fault])[0]

    def play(
        self,
        ticks: int,
        script: dict[int, list[Any]],
        minds: Scenario | None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        """With `minds`, those of that scenario choose for the agents that the script leaves out."""
        with ExitStack() as stack:
            host = None if minds is None else Host(minds, self.settings.folder, self.desk)
            if host:
                stack.callback(host.close)
            self.settle()
            for _ in range(ticks):
                if self.head.done:
                    break
                if self.settings.scenario.patches.pause_while_pending:
                    self._pause_for_a_person()
                self.tick(script.get(self.head.tick + 1, []), host)
                self.settle()
                if progress:
                    progress(self.head.tick)

    def _pause_for_a_person(self) -> None:
        for waiting in self.docket.waiting_for_a_person():
            message = f"{self.branch} is at tick {self.head.tick}, and proposal {waiting} waits for a person"
            raise Paused(message, f"see worldcode review {waiting}, approve or reject it, then run again")

    def summary(self) -> Summary:
        head, listed = self.head, proposals.on_branch(self.store, self.branch)
        return Summary(
            branch=self.branch,
            tick=head.tick,
            commit=head.id,
            state_hash=reading.state_hash(reading.state_at(self.store, head.id)),
            done=bool(head.done),
            first_faults=list(self.faults.values()),
            pending=[found["id"] for found in listed if found["status"] == "pending"],
            ticks=self.counts["ticks"],
            ok=self.counts["ok"],
            refused=self.counts["refused"],
            faults=self.counts["faults"],
            invalid=self.counts["invalid"],
        )
