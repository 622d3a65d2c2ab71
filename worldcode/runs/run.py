"""The loop of a run: minds choose, the world takes a step, and the step is committed."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TypedDict

from worldcode_library import commits, encoding
from worldcode_library.errors import Busy
from worldcode_library.store import Store

from ..engine.engine import Step
from ..engine.worker import Stopped, Worker
from ..gamemaster import pending_attempts
from ..history import reader, records, refs
from ..history.writer import RunWriter, Writer, check_out
from ..minds.memory.storage import MindStore
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.exchanges import ExchangeLog
from ..minds.settings import Budget
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.errors import Paused, Problem, ProblemJson, UsageError, WorkerDied, WorldError
from ..protocol.inputs import Act, Input, Ruling
from ..protocol.long_work import doing
from ..protocol.progress import Progress
from ..protocol.requests.sessions import Minds
from ..protocol.side_records import Draft, Flag, PausedScript, StoppedTick
from ..protocol.uncounted import Uncounted
from ..protocol.under_way import UnderWay
from ..scenario import mind_factory, spending
from ..scenario import settings as branch_settings
from ..scenario.scenario_file import Scenario
from ..scenario.settings import Settings
from ..skills.property_tests import with_counterexamples
from . import activity, uncounted
from .degeneracy import DegeneracyWatch
from .failures import relabel
from .garbage_collection import collecting_seldom
from .hosted_minds import HostedChoices, HostedMinds
from .proposal_queue import ProposalQueue

_FAULTS_SHOWN = 5


class Summary(TypedDict):
    """Where a run has left its branch, and what happened in it."""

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
    first_faults: list[ProblemJson]
    pending: list[str]  # the ids of proposals
    calls: int  # to models, and paid for
    reused: int  # replies that another branch had paid for
    tokens: int
    cost: float
    cached: int  # tokens that a server read from its cache
    saved: float  # what that took off the cost
    flags: list[Flag]  # raised just now
    degenerate: list[str]  # what is amiss at the last tick


def _hosted_test(scenario: Scenario | None) -> Callable[[str], bool] | None:
    """A function that says whether an agent's mind may be on the host. None if no mind is."""
    if scenario is None or not any(mind.is_hosted for mind in scenario.minds):
        return None
    return cache(lambda agent: any(mind.is_hosted for mind in scenario.possible_minds(agent)))


def commit_between_ticks(writer: Writer, change: Input) -> Step:
    """Apply and commit an input that is no tick, with what it does to the minds' memories."""
    assert writer.head is not None
    step = writer.engine.step([change])
    with writer.store.transaction():
        writer.commit(step, MindStore(writer.store).open(writer.head.minds).intervene(change, step.tick))
    return step


class Run:
    """Moves one branch forward, tick by tick. Whatever commits must be called inside `holding`."""

    def __init__(self, store: Store, branch: str, settings: Settings) -> None:
        self.store = store
        self.branch = branch
        self.settings = settings
        self.workflow = ProposalWorkflow(store, branch, settings.scenario.rules())
        self.proposal_queue = ProposalQueue(self.workflow, settings.scenario)
        self.counts: Counter[str] = Counter()  # of ticks, and of acts by how they ended
        self.tracker = BudgetTracker()
        self._first_faults: dict[tuple[str, int], Problem] = {}  # by call and line
        self._flags: list[Flag] = []
        self._degeneracy: DegeneracyWatch | None = None
        self._hosted: HostedMinds | None = None
        self._asks_models = False
        self._uncounted: dict[str, Uncounted] = {}  # of models, by commit
        self._ticks_under_way: UnderWay[int] = UnderWay()
        self._state_hashes: dict[str, str] = {}  # by commit
        self._writer: RunWriter | None = None

    @property
    def writer(self) -> Writer:
        """The writer at the branch's head, with its engine loaded. The first use starts a worker."""
        writer = self._writer_at_head()
        writer.load()
        return writer

    def _writer_at_head(self) -> RunWriter:
        if self._writer is None:
            head = refs.head(self.store, self.branch)
            self._writer = RunWriter(self.store, self.branch, head, self.workflow.rules.allowance)
        return self._writer

    @property
    def head(self) -> commits.Commit:
        if self._writer and self._writer.head:
            return self._writer.head
        return commits.read(self.store, refs.head(self.store, self.branch))

    def _close_worker(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._writer = None

    @contextmanager
    def holding(self, wait: float = 0) -> Iterator["Run"]:
        """Lock the branch against other processes. Raises Busy if one still holds it after `wait` seconds."""
        refs.head(self.store, self.branch)  # there must be such a branch
        with self.store.hold(self.branch, wait):
            try:
                yield self
            except KeyboardInterrupt as interrupt:
                if dropped := self.activity():
                    interrupt.add_note(f"dropped {dropped}")
                raise
            finally:
                self._close_worker()
                if self._hosted:
                    self._hosted.close()
                self._hosted = None

    def activity(self) -> str | None:
        """In words, what the run is in the middle of, if anything. Any thread may ask."""
        hosted = self._hosted
        calls = hosted.client.unanswered.jobs() if hosted else []
        tick = max(self._ticks_under_way.jobs(), default=None)
        return activity.describe(tick, calls, self.workflow.gated_authors.jobs())

    def _retry_if_killed(self, work: Callable[[], None]) -> None:
        """Do `work`. A killed worker costs only the step in flight, which a new one tries once more."""
        try:
            work()
        except WorkerDied as died:
            self._close_worker()
            if not died.from_outside:  # out of time or memory, and it would be again
                raise
            work()

    def settle(self) -> None:
        """Gate the world's own proposals, tell it the verdicts, and land what is approved."""
        self._retry_if_killed(lambda: self.proposal_queue.settle(self._writer_at_head()))

    def land_approved(self) -> None:
        """Land what is approved, unless a run holds the branch: then that run does it."""
        with suppress(Busy):
            tried: list[str] = []
            while (approved := self.proposal_queue.with_status("approved")) and approved != tried:
                tried = approved  # one that a mind made in a frozen tick stays approved until that tick
                with self.holding():
                    self.settle()

    def on_behalf_of(self, agent: str | None, draft: Draft) -> Draft:
        """A person's draft, under the limits of the agent that it is proposed as."""
        if agent is None:
            return draft
        if draft["amend"]:
            hint = "leave out --amend: a patch that has an invariant count a new field asks for that by itself"
            raise UsageError("only a person can amend what is protected", hint)
        with Worker(self.workflow.rules.allowance) as worker:
            engine = check_out(self.store, worker, draft["base"])
            engine.require_agent(agent)
            return draft | {"may_change": self.settings.scenario.may_change(agent, engine)}

    def between_ticks(self, change: Input) -> Step:
        """Apply and commit an input that is no tick. Raises WorldError if the world refuses it."""
        try:
            return commit_between_ticks(self.writer, change)
        except Stopped as stopped:
            message = f"the {change['kind']} failed, and was not applied"
            raise WorldError(message, problems=self._placed(stopped.problems)) from None

    def _placed(self, problems: Iterable[Problem]) -> tuple[Problem, ...]:
        return tuple(map(relabel(self.store, self.head.id, self.settings), problems))

    def _tick(
        self,
        scripted: Sequence[Act | Ruling],
        hosted: HostedMinds | None,
        policies: Minds | None,
        recorded: bool,
        may_play_on: bool,
    ) -> None:
        """Play and commit one tick. With no `policies`, agents that have no scripted action idle.

        If it `may_play_on`, the worker plays the next tick while this one is committed.
        """
        writer = self.writer
        inputs: list[Input] = [*scripted]
        try:
            choices = hosted.choose(writer, scripted, policies) if hosted else HostedChoices({}, [])
            if recorded:
                inputs = inputs + with_counterexamples(writer.engine, choices.inputs)
            else:
                inputs = with_counterexamples(writer.engine, inputs + choices.inputs)
            chosen = [*dict.fromkeys(act["agent"] for act in scripted), *choices.turns]
            step = writer.engine.step(
                inputs,
                minds=policies,
                chosen=chosen,
                is_followed=may_play_on,
                snapshot_from=writer.change_before_snapshot,
            )
            self._commit(hosted, choices, step)
        except Stopped as stopped:
            raise self._record_failed_tick(stopped, inputs, has_policies=policies is not None) from None
        self.counts.update(step.counts, ticks=1)
        for fault in step.faults:
            if len(self._first_faults) < _FAULTS_SHOWN and (fault.call, fault.line) not in self._first_faults:
                self._first_faults[fault.call, fault.line] = self._placed([fault])[0]

    def _record_failed_tick(self, stopped: Stopped, inputs: list[Input], has_policies: bool) -> WorldError:
        """Store the tick's inputs, which the gate tries on each later patch. Gives the error to raise."""
        head = self.head
        problems = self._placed(stopped.problems)
        if problems[0].kind != "parameter":
            record = StoppedTick(
                head=head.id, inputs=stopped.inputs or inputs, policies=has_policies, problem=problems[0].to_json()
            )
            records.STOPPED.append(self.store, self.branch, "", record)
        message = f"tick {head.tick + 1} failed, so {self.branch} stays at tick {head.tick}"
        hint = "mend the world with worldcode propose, then run again"
        if "[limits]" in problems[0].hint:
            hint += "; a limit that you raise takes effect on a fork: worldcode fork NAME --scenario FILE"
        if problems[0].call:
            at = "" if self.branch == "main" else f" --at {self.branch}"
            hint += f"; to see the call line by line: worldcode debug --stopped{at}"
        return WorldError(message, hint, problems)

    def _commit(self, hosted: HostedMinds | None, choices: HostedChoices, step: Step) -> None:
        assert self._degeneracy is not None
        try:
            if hosted and (choices.turns or choices.finish_hearing):
                self._flags += hosted.commit(self.writer, choices, step, self._degeneracy)
                return
            with self.store.transaction():  # a flag is raised only once, so it must not be lost apart from its tick
                commit = self.writer.commit(step)
                flags = self._degeneracy.raise_flags(commit)
                if hosted:
                    flags += hosted.desertion.raise_flags(commit, ())
                self._flags += flags
        except BaseException:
            self._close_worker()  # the worker has taken a tick that the history has not
            raise

    def _hosted_minds(self, scenario: Scenario, tracker: BudgetTracker | None) -> HostedMinds:
        """The minds on the host. They last while the branch is held, since a what-if plays one tick at a time."""
        if self._hosted is None:
            if any(mind.model and mind.prompt_source for mind in scenario.minds):
                from .prompt_previews import try_templates  # NumPy is slow to import

                try_templates(self.store, self.writer.engine, self.head, scenario, only_models=True)
            self._asks_models |= any(mind.model or mind.person for mind in scenario.all_minds)
            self.tracker = tracker or spending.budget_tracker(self.store, self.branch, scenario, Budget())
            client = Client(scenario.models, ExchangeLog(self.store, self.branch, self.settings.pool), self.tracker)
            self._hosted = HostedMinds(scenario, self.settings.folder, self.workflow, client, self._uncounted)
        return self._hosted

    def play(
        self,
        ticks: int,
        script: Mapping[int, Sequence[Act | Ruling]],
        minds: Scenario | None,
        progress: Callable[[Progress], None] | None = None,
        tracker: BudgetTracker | None = None,
        idle: bool = False,
        recorded: bool = False,
    ) -> None:
        """Play `ticks` more, or until the world is done. `script` has inputs by tick.

        With `minds`, those of that scenario choose for the agents that the script leaves out, unless they `idle`.
        A script that is `recorded` history gets no new counterexamples, which would pass for an effect of a change.
        With no script, a tick that waits for a person's rulings keeps the script that it paused with.
        """
        policies = None if minds is None or idle else minds.policies()
        hosted = None if minds is None else self._hosted_minds(minds, tracker)
        self.settle()
        if self._degeneracy is None:
            if minds:
                self._retry_if_killed(lambda: mind_factory.notice_unmatched(minds, self.writer.engine))
                mind_factory.notice_unknown_vote_action(minds, lambda: self.writer.engine.loaded.description)
            self._degeneracy = DegeneracyWatch(self.store, self.branch, self.head.id, _hosted_test(minds))
        kept = None if script or idle or recorded else pending_attempts.kept_script(self.store, self.branch)
        began = time.monotonic()
        last_tick = self.head.tick + ticks
        while self.head.tick < last_tick and not self.head.done:
            if self.settings.scenario.patches.pause_while_pending:
                self._pause_if_a_proposal_waits()
            earlier_flags = len(self._flags)
            tick = self.head.tick + 1
            given = PausedScript(tick=tick, acts=list(script.get(tick, [])), idle=idle)
            if kept and kept["tick"] == tick:
                given = kept
            may_play_on = tick < last_tick and not script.get(tick + 1) and not (hosted and hosted.take_turns)
            try:
                with self._ticks_under_way.during(tick), collecting_seldom(hosted.turns_expected if hosted else 0):
                    others = None if given["idle"] else policies
                    self._retry_if_killed(partial(self._tick, given["acts"], hosted, others, recorded, may_play_on))
            except Paused as paused:
                if "waiting" in paused.details:
                    pending_attempts.keep_script(self.store, self.branch, given)
                paused.details.update(branch=self.branch, tick=self.head.tick, commit=self.head.id)
                paused.details.update(ticks_left=last_tick - self.head.tick, **self.tracker.spent._asdict())
                raise
            self.settle()
            if progress:
                left = last_tick - self.head.tick
                seconds_left = (time.monotonic() - began) / (ticks - left) * left
                spent, flags = self.tracker.spent._asdict(), self._flags[earlier_flags:]
                progress(Progress(self.head.tick, left, seconds_left=seconds_left, flags=flags, **spent))

    def _pause_if_a_proposal_waits(self) -> None:
        if waiting := self.proposal_queue.waiting_for_a_person(self.writer):
            message = f"{self.branch} is at tick {self.head.tick}, and proposal {waiting[0]} waits for a person"
            raise Paused(message, f"see worldcode review {waiting[0]}, approve or reject it, then run again")

    def symptoms(self) -> list[str]:
        """In words, each way in which the run is degenerate at its last tick."""
        return list(self._degeneracy.symptoms().values()) if self._degeneracy else []

    def note_state_hash(self) -> None:
        """Hash the worker's state for the summary. Without that, the host has to build the state from the store."""
        if self._writer is not None:
            with doing("hashing the state"), suppress(WorkerDied):
                self._state_hashes = {self.head.id: encoding.name("state", self._writer.engine.dump())}

    def summary(self) -> Summary:
        head = self.head
        proposals = proposal_log.on_branch(self.store, self.branch)
        lost = Uncounted()
        if self._asks_models:
            after_tick = head.tick - self.counts["ticks"]
            lost = uncounted.count_for_models(self.store, self.branch, head.id, after_tick, self._uncounted)
        return Summary(
            branch=self.branch,
            tick=head.tick,
            commit=head.id,
            state_hash=self._state_hashes.get(head.id) or reader.state_hash(reader.state_at(self.store, head.id)),
            ticks=self.counts["ticks"],
            ok=self.counts["ok"],
            refused=self.counts["refused"],
            faults=self.counts["faults"],
            invalid=lost.invalid,
            failed_calls=lost.failed_calls,
            cut_prompts=lost.cut_prompts,
            done=bool(head.done),
            first_faults=[fault.to_json() for fault in self._first_faults.values()],
            pending=[proposal["id"] for proposal in proposals if proposal["status"] == "pending"],
            calls=self.tracker.spent.calls,
            reused=self.tracker.reused,
            tokens=self.tracker.spent.tokens,
            cost=self.tracker.spent.cost,
            cached=self.tracker.spent.cached,
            saved=self.tracker.spent.saved,
            flags=self._flags,
            degenerate=self.symptoms(),
        )


def open_run(store: Store, branch: str) -> Run:
    """A Run of the branch, under the settings that are stored with it."""
    return Run(store, branch, branch_settings.load(store, branch))
