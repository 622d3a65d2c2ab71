"""The loop: choose, step, commit."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.errors import Busy
from worldcode_library.store import Store

from ..engine.engine import Step
from ..engine.programs import Relabel, in_world
from ..engine.worker import Stopped, Worker
from ..history import reader, refs
from ..history.writer import Writer, check_out
from ..minds.memory.storage import MindStore
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.exchanges import ExchangeLog
from ..minds.settings import Budget
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.errors import Paused, Problem, UsageError, WorkerDied, WorldError
from ..protocol.progress import Progress
from ..protocol.uncounted import Uncounted
from ..scenario import mind_factory, spending
from ..scenario.scenario_file import Scenario
from ..scenario.settings import Settings, load
from . import uncounted
from .degeneracy import Watch
from .hosted_minds import Host, Round
from .property_tests import with_counterexamples
from .proposal_queue import Docket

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
    invalid: int  # these three are as in Uncounted
    failed_calls: int
    cut_prompts: int
    done: bool
    first_faults: list[Problem]
    pending: list[str]
    calls: int  # to models, and paid for
    reused: int  # replies that another branch had paid for
    tokens: int
    cost: float
    flags: list[dict[str, Any]]  # raised just now
    degenerate: list[str]  # what is amiss at the last tick


def relabel(store: Store, head: str, settings: Settings) -> Relabel:
    """Line numbers are those of the user's file only until the first patch."""
    first, program = (reader.program_at(store, name) for name in (refs.at_tick(store, head, 0), head))
    is_original = first["modules"] == program["modules"]
    return in_world(program, settings.world_file if is_original else "world.py (patched)")


def view(store: Store, worker: Worker, ref: str, agent: str) -> Any:
    name = refs.resolve(store, ref)
    try:
        return check_out(store, worker, name, printing=True).view(agent)
    except Stopped as stopped:
        place = relabel(store, name, load(store, refs.branch_of(store, ref)))
        raise WorldError("the view failed", problems=tuple(map(place, stopped.problems))) from None


def _hosted_in(minds: Scenario | None) -> Callable[[str], bool] | None:
    if minds is None or not any(mind.is_hosted for mind in minds.minds):
        return None
    return cache(lambda agent: minds.mind_of(agent).is_hosted)


def commit_between_ticks(writer: Writer, given: Any) -> None:
    assert writer.head is not None
    step = writer.engine.step([given])
    with writer.store.transaction():
        writer.commit(step, MindStore(writer.store).open(writer.head.minds).intervene(given, step.tick))


class Run:
    """One process's hold on a branch."""

    def __init__(self, store: Store, branch: str, settings: Settings) -> None:
        self.store, self.branch, self.settings = store, branch, settings
        self.workflow = ProposalWorkflow(store, branch, settings.scenario.rules())
        self.docket = Docket(self.workflow, settings.scenario)
        self.counts: Counter[str] = Counter()
        self.faults: dict[tuple[str, int], Problem] = {}
        self.tracker = BudgetTracker()
        self.flags: list[dict[str, Any]] = []
        self._watch: Watch | None = None
        self._hosting: Host | None = None
        self._asks_models = False
        self._writer: Writer | None = None
        self._worker: Worker | None = None

    @property
    def writer(self) -> Writer:
        if self._writer is None:
            self._worker, head = Worker(self.workflow.rules.allowance), refs.head(self.store, self.branch)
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
                if self._hosting:
                    self._hosting.client.close()
                self._hosting = None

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
            tried: list[str] = []
            while (approved := self.docket.with_status("approved")) and approved != tried:
                tried = approved  # one that a mind made in a frozen tick stays approved until that tick
                with self.holding():
                    self.settle()

    def on_behalf_of(self, agent: str | None, draft: proposal_log.Proposal) -> proposal_log.Proposal:
        """A person's draft, under the limits of the agent that it is proposed as."""
        if agent is None:
            return draft
        if draft["amend"]:
            raise UsageError("only a person can amend what is protected", "leave out --as or --amend")
        with Worker(self.workflow.rules.allowance) as worker:
            check_out(self.store, worker, draft["base"]).require_agent(agent)
        return draft | {"may_change": self.settings.scenario.may_change(agent)}

    def between_ticks(self, given: Any) -> None:
        try:
            commit_between_ticks(self.writer, given)
        except Stopped as stopped:
            raise WorldError(
                f"the {given['kind']} failed, and was not applied", problems=self._placed(stopped.problems)
            ) from None

    def _placed(self, problems: Any) -> tuple[Problem, ...]:
        return tuple(map(relabel(self.store, self.head.id, self.settings), problems))

    def _tick(self, given: list[Any], host: Host | None, policies: list[Any] | None, recorded: bool) -> None:
        """With no `policies`, agents that have no given action idle."""
        writer, chosen = self.writer, list(dict.fromkeys(act["agent"] for act in given))
        inputs = given
        try:
            played = host.choose(writer, given, policies) if host else Round({}, [], [])
            settled, fresh = (given, played.inputs) if recorded else ([], given + played.inputs)
            inputs = settled + with_counterexamples(writer.engine, fresh)
            step = writer.engine.step(inputs, minds=policies, chosen=chosen + list(played.turns))
            self._commit(host, played, step)
        except Stopped as stopped:
            head, problems = self.head, self._placed(stopped.problems)
            kept = {
                "inputs": stopped.inputs or inputs,
                "policies": policies is not None,
                "problem": problems[0].to_json(),
            }
            if problems[0].kind != "parameter":
                self.store.append(self.branch, "stopped", "", {"head": head.id, **kept})
            message = f"tick {head.tick + 1} failed, so {self.branch} stays at tick {head.tick}"
            hint = "mend the world with worldcode propose, then run again"
            if "[limits]" in problems[0].hint:
                hint += "; a limit that you raise takes effect on a fork: worldcode fork NAME --scenario FILE"
            raise WorldError(message, hint, problems) from None
        self.counts.update(step.counts, ticks=1)
        for fault in step.faults:
            if len(self.faults) < _FAULTS_SHOWN and (fault.call, fault.line) not in self.faults:
                self.faults[fault.call, fault.line] = self._placed([fault])[0]

    def _commit(self, host: Host | None, played: Round, step: Step) -> None:
        assert self._watch is not None
        try:
            if host and (played.turns or played.kept):
                self.flags += host.commit(self.writer, played, step, self._watch)
            else:
                with self.store.transaction():  # a flag is raised only once, so it must not be lost apart from its tick
                    commit = self.writer.commit(step)
                    self.flags += self._watch.see(commit) + (host.desertion.see(commit, ()) if host else [])
        except BaseException:
            self._let_go()  # the worker has taken a tick that the history has not
            raise

    def _host(self, minds: Scenario, tracker: BudgetTracker | None) -> Host:
        """The same one for as long as the branch is held, since a what-if plays one tick at a time."""
        if self._hosting is None:
            self._asks_models |= any(mind.model or mind.person for mind in minds.all_minds)
            self.tracker = tracker or spending.budget_tracker(self.store, self.branch, minds, Budget())
            client = Client(minds.models, ExchangeLog(self.store, self.branch, self.settings.pool), self.tracker)
            self._hosting = Host(minds, self.settings.folder, self.workflow, client)
        return self._hosting

    def play(
        self,
        ticks: int,
        script: dict[int, list[Any]],
        minds: Scenario | None,
        progress: Callable[[Progress], None] | None = None,
        tracker: BudgetTracker | None = None,
        idle: bool = False,
        recorded: bool = False,
    ) -> None:
        """With `minds`, those of that scenario choose for the agents that the script leaves out, unless they `idle`.

        A script that is `recorded` history gets no new counterexamples, which would pass for an effect of a change.
        """
        policies = None if minds is None or idle else minds.policies()
        host = None if minds is None else self._host(minds, tracker)
        self.settle()
        if minds and not self._watch:
            self._surviving(lambda: mind_factory.notice_unmatched(minds, self.writer.engine.agents))
        self._watch = self._watch or Watch(self.store, self.branch, self.head.id, _hosted_in(minds))
        began, last = time.monotonic(), self.head.tick + ticks
        while self.head.tick < last and not self.head.done:
            if self.settings.scenario.patches.pause_while_pending:
                self._pause_for_a_person()
            flagged = len(self.flags)
            try:
                self._surviving(partial(self._tick, script.get(self.head.tick + 1, []), host, policies, recorded))
            except Paused as paused:
                where = {"branch": self.branch, "tick": self.head.tick, "commit": self.head.id}
                paused.details |= {**where, "ticks_left": last - self.head.tick, **self.tracker.spent._asdict()}
                raise
            self.settle()
            if progress:
                left = last - self.head.tick
                seconds = (time.monotonic() - began) / (ticks - left) * left
                progress(Progress(self.head.tick, left, *self.tracker.spent, seconds, self.flags[flagged:]))

    def _pause_for_a_person(self) -> None:
        for waiting in self.docket.waiting_for_a_person(self.writer):
            message = f"{self.branch} is at tick {self.head.tick}, and proposal {waiting} waits for a person"
            raise Paused(message, f"see worldcode review {waiting}, approve or reject it, then run again")

    def symptoms(self) -> list[str]:
        return list(self._watch.symptoms().values()) if self._watch else []

    def summary(self) -> Summary:
        head, listed = self.head, proposal_log.on_branch(self.store, self.branch)
        lost = Uncounted()
        if self._asks_models:
            lost = uncounted.count_for_models(self.store, self.branch, head.id, head.tick - self.counts["ticks"])
        return Summary(
            branch=self.branch,
            tick=head.tick,
            commit=head.id,
            state_hash=reader.state_hash(reader.state_at(self.store, head.id)),
            done=bool(head.done),
            first_faults=list(self.faults.values()),
            pending=[found["id"] for found in listed if found["status"] == "pending"],
            ticks=self.counts["ticks"],
            ok=self.counts["ok"],
            refused=self.counts["refused"],
            faults=self.counts["faults"],
            invalid=lost.invalid,
            failed_calls=lost.failed_calls,
            cut_prompts=lost.cut_prompts,
            **self.tracker.spent._asdict(),
            reused=self.tracker.reused,
            flags=self.flags,
            degenerate=self.symptoms(),
        )
