"""Plays one run of a sweep, from wherever it stands to its last tick. It serves any worker, on any machine."""

import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from typing import Any, NamedTuple

from worldcode_library import programs
from worldcode_library.errors import Busy, StoreError
from worldcode_library.store import Store

from ...engine import sandbox
from ...engine.programs import in_world
from ...engine.worker import Worker
from ...minds.models.budgets import Limit, Spend
from ...proposals import proposal_log
from ...protocol.errors import Paused, UsageError, WorldcodeError
from ...runs import forks, init
from ...runs.forks import Changes, PassedPatch
from ...runs.run import Run
from ...scenario import settings as branch_settings
from ...scenario.scenario_file import Scenario
from ...scenario.settings import Settings
from ..comparison import Arm
from . import endings, mind_identity
from .endings import Ending
from .shared_budget import SharedBudgetTracker

_LOOK_EVERY = 2  # seconds
_LONGEST_WAIT = 600  # seconds for a lost or abandoned worker to let go of the branch


class Job(NamedTuple):
    """All that a worker needs to play one run. It travels as JSON."""

    address: str  # the store's, which may hold a password
    host: str
    version: str
    sweep: str
    launch: str  # a lock that the coordinator holds until this call of `sweep` ends
    arm_name: str
    branch: str
    seed: int
    start: dict[str, str]  # `program`, for setup; or `at` and `parent`, for a fork
    params: dict[str, Any]  # for setup
    first_tick: int
    last_tick: int
    settings: branch_settings.SignedSettings
    arm: Arm
    base_urls: dict[str, str]  # by model; they are not stored
    modules: dict[str, str]  # a digest of each of the user's modules that its classes import
    since: Spend  # what had been charged to the sweep before this launch
    limits: list[Limit]

    @property
    def halt_lock(self) -> str:
        """A lock that the coordinator holds once no more runs of this arm are to start."""
        return f"{self.launch} has halted {self.arm_name}"


def _parsed(content: str) -> Job:
    """The job in an envelope. JSON has made lists of its named tuples."""
    job = Job(**json.loads(content))
    changes, passed, _ = job.arm
    arm = Arm(Changes(*changes), PassedPatch(*passed) if passed else None)
    return job._replace(arm=arm, since=Spend(*job.since), limits=[Limit(*limit) for limit in job.limits])


class Envelope:
    """A job on its way. Dask shows a task's arguments in logs and on its dashboard, and this shows no password."""

    def __init__(self, job: Job) -> None:
        self.branch = job.branch
        self.content = json.dumps(job._asdict())

    def __repr__(self) -> str:
        return f"<the run {self.branch}>"


class Abandoned(Paused):
    """The process that launched the sweep has gone."""


class _LaunchWatch:
    """Raises Abandoned once the launch's lock is free, since Dask cannot stop a task, nor can a killed process.

    A later launch of the same sweep does not count, as that may have fewer ticks or a smaller budget.
    """

    def __init__(self, store: Store, launch: str) -> None:
        self.store, self.launch = store, launch
        self.due = 0.0

    def look(self, _: object = None) -> None:
        if time.monotonic() >= self.due:
            try:
                with self.store.hold(self.launch):
                    raise Abandoned("the sweep was interrupted")
            except Busy:
                self.due = time.monotonic() + _LOOK_EVERY


def _begin(store: Store, job: Job, settings: Settings) -> None:
    """Make the run's branch, by a fork or by setup, and commit its arm's changes there."""
    changes, passed, _ = job.arm
    if "at" in job.start:
        at, parent = job.start["at"], job.start["parent"]
        return forks.branch_off(store, job.branch, at, parent, settings, changes._replace(seed=job.seed), passed)
    program, scenario = programs.load(store, job.start["program"]), settings.scenario
    with Worker(scenario.rules().allowance) as worker:
        place = in_world(program, settings.world_file)
        engine, setup = init.set_up(worker, program, scenario, job.seed, job.params, place)
        with store.transaction(durable=True):
            writer = init.commit_setup(store, job.branch, engine, setup, settings)
            assert writer.head is not None
            if changes.patch and passed:  # the gate saw the same program and parameters, on the scenario's seed
                changes = changes._replace(patch=proposal_log.rebased(changes.patch, writer.head.id))
                passed = passed._replace(report=passed.report | {"gated_at": writer.head.id})
            forks.apply(writer, settings, changes, passed)


def _at_servers(scenario: Scenario, base_urls: dict[str, str]) -> Scenario:
    moved = {name: scenario.models[name].model_copy(update={"base_url": url}) for name, url in base_urls.items()}
    return scenario.model_copy(update={"models": scenario.models | moved})


@contextmanager
def _holding(run: Run, watch: _LaunchWatch) -> Iterator[None]:
    """Hold the run's branch, waiting for a lost or abandoned worker to let go of it."""
    deadline = time.monotonic() + _LONGEST_WAIT
    with ExitStack() as stack:
        while True:
            watch.look()
            try:
                stack.enter_context(run.holding(_LOOK_EVERY))
                break
            except Busy as busy:
                if time.monotonic() > deadline:
                    raise Paused(str(busy), "when it has ended, run the sweep again") from None
        yield


def _is_halted(store: Store, job: Job) -> bool:
    """Whether the job's arm has halted while the job waited in a cluster's queue.

    It may only have met another job's look at the lock. Then the coordinator sends it again.
    """
    try:
        with store.hold(job.halt_lock):
            return False
    except Busy:
        return True


def _play(store: Store, job: Job) -> Ending:
    settings = branch_settings.handed_over(job.settings)
    watch = _LaunchWatch(store, job.launch)
    watch.look()
    if _is_halted(store, job):
        return Ending(status="waiting")
    if store.head(job.branch) is None:
        with store.hold(job.branch, _LONGEST_WAIT):
            if store.head(job.branch) is None:  # an abandoned worker may have been making it
                _begin(store, job, settings)
    # The pool that it began with, so that the replies of a tick in flight are not paid for again.
    run = Run(store, job.branch, settings._replace(pool=branch_settings.load(store, job.branch).pool))
    minds = _at_servers(settings.scenario, job.base_urls)
    tracker = SharedBudgetTracker(
        store, job.sweep, job.launch, job.branch, job.since, job.limits, minds.calls_per_minute
    )
    with _holding(run, watch):
        if recorded := endings.recorded(store, job.branch, job.last_tick):
            return recorded
        mind_identity.begin(store, job.branch, settings, job.modules)
        tracker.take_over()
        try:
            run.play(max(job.last_tick - run.head.tick, 0), {}, minds, watch.look, tracker)
        except Abandoned:
            raise
        except WorldcodeError as error:
            return endings.record_stop(run, job.first_tick, job.last_tick, error)
        return endings.record_end(run, job.first_tick, job.last_tick, job.start.get("at"), bool(job.arm.changes.patch))


def _check_machine(job: Job) -> None:
    if (installed := version("worldcode")) != job.version:
        raise UsageError(
            f"a worker has worldcode {installed}, and not {job.version}", "install the same on every machine"
        )
    if os.path.isabs(job.address) and socket.gethostname() != job.host:
        hint = "workers on other machines need a PostgreSQL repository, as SQLite is not safe on a shared disk"
        raise UsageError(f"the repository is a file on {job.host}, and a worker is on {socket.gethostname()}", hint)


def work(content: str) -> Ending:
    """Play the job in an envelope's content. It does not raise, since one run's trouble must not end the others."""
    job = _parsed(content)
    try:
        _check_machine(job)
        with closing(Store(job.address)) as store, sandbox.quietly():
            return _play(store, job) | {"missing_layers": sandbox.missing()}
    except Abandoned:
        return Ending(status="waiting")
    except (WorldcodeError, StoreError) as error:
        return endings.of_error(error)
    except Exception as error:
        return endings.of_error(WorldcodeError(f"{type(error).__name__}: {error}", "this is a bug in worldcode"))


def open_and_work(envelope: Envelope) -> Ending:
    """The function that a Dask task runs."""
    return work(envelope.content)
