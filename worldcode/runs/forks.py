"""Makes a new branch from any commit, perhaps with changes."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library import encoding
from worldcode_library.store import Store

from ..engine.worker import Stopped, Worker
from ..gate.reports import failed_stage
from ..history import records, refs
from ..history.writer import Writer, check_out
from ..minds.memory.memories import LONGEST
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.errors import HistoryError, Problem, UsageError, WorldError
from ..scenario import settings as branch_settings
from ..scenario.settings import Settings
from ..text.invisible import printable
from . import fork_scenario
from .init import check_seed, failure
from .interventions import require_effect
from .run import commit_between_ticks, relabel


class Changes(NamedTuple):
    """How a fork differs from its parent. With none, it is only a new name for a commit."""

    patch: proposal_log.Proposal | None = None
    seed: int | None = None
    intervention: str | None = None
    silence: tuple[str, ...] = ()
    scenario: Path | None = None
    forget: tuple[tuple[str, str], ...] = ()  # each is an agent and a text, as in `remember`
    remember: tuple[tuple[str, str], ...] = ()
    replicate: bool = False
    limits: dict[str, int] | None = None  # those that change, which `fork` takes from the scenario

    def recipe(self, parent: str, at: str) -> str:
        given = [parent, at, self.patch and self.patch["id"], self.inputs(), str(self.scenario), self.replicate]
        return encoding.name("recipe", encoding.encode(given))[:20]

    def inputs(self) -> list[Any]:
        given: list[Any] = [] if self.seed is None else [{"kind": "seed", "seed": check_seed(self.seed)}]
        if self.intervention is not None:
            require_effect(self.intervention)
            given.append({"kind": "intervention", "source": self.intervention})
        for verb, pairs in (("forget", self.forget), ("remember", self.remember)):
            for agent, text in pairs:
                if not (isinstance(text, str) and 0 < len(text.strip()) <= LONGEST):
                    raise UsageError(f"what {agent} is to {verb} must be text of 1 to {LONGEST:,} characters")
                given.append({"kind": "memory", "agent": agent, verb: text.strip()})
        return given + [{"kind": "silence", "agent": agent} for agent in self.silence]


class Pass(NamedTuple):
    """What lets the patch among some changes land."""

    report: dict[str, Any]  # the gate's
    why: str


def require_passed(report: dict[str, Any], consequence: str) -> None:
    if stage := failed_stage(report):
        steps = "".join(f"\n  {step}" for step in stage.get("counterexample", {}).get("steps", ()))
        message = f"the gate refused the patch at the stage '{stage['name']}', so {consequence}{steps}"
        error = WorldError(message, problems=tuple(Problem(**problem) for problem in stage["problems"]))
        error.details = {"stages": report["stages"]}
        raise error
    for reason in ("unused", "setup"):  # this patch counts as approved, so nobody will review it
        if doubt := report["waits"].get(reason):
            logging.getLogger("worldcode").warning("the patch passed, but %s", printable(doubt))


def is_unfinished(store: Store, branch: str) -> bool:
    """Whether the branch is a what-if that has ticks left to live."""
    return "reached" in (records.latest(store, branch, "whatif") or {})


@contextmanager
def _explained(store: Store, at: str, settings: Settings, changes: Changes) -> Iterator[None]:
    try:
        yield
    except Stopped as stopped:
        in_program = relabel(store, at, settings)

        def place(problem: Problem) -> Problem:
            if problem.file == "<intervention>":
                return problem._replace(file="the intervention", line=0, code=(changes.intervention or "").strip())
            return in_program(problem)

        raise failure(stopped, "the change failed, so there is no fork", place) from None


def apply(writer: Writer, settings: Settings, changes: Changes, passed: Pass | None) -> None:
    """Commit the changes on a branch that has just been made, in the transaction that made it."""
    assert writer.head is not None
    store, branch, patch = writer.store, writer.branch, changes.patch
    with _explained(store, writer.head.id, settings, changes):
        if changes.limits:  # first, as the other changes may need them
            commit_between_ticks(writer, {"kind": "limits", "limits": changes.limits})
        if patch is not None:
            assert passed is not None
            workflow = ProposalWorkflow(store, branch, settings.scenario.rules())
            proposal_log.file(store, branch, patch, passed.report)
            proposal_log.decide(
                store, branch, patch["id"], "approved", proposal_log.this_person(), passed.why, person=True
            )
            workflow.land(writer, workflow.get(patch["id"]), passed.report)
        for given in changes.inputs():
            commit_between_ticks(writer, given)


def branch_off(
    store: Store, name: str, at: str, parent: str, settings: Settings, changes: Changes, passed: Pass | None = None
) -> None:
    """All or nothing: if a change fails, there is no new branch."""
    origin = {"from": parent, "at": at, "recipe": changes.recipe(parent, at)}
    with ExitStack() as stack:
        writer = None
        if changes.patch or changes.limits or changes.inputs():  # a plain fork needs no worker, at any size
            worker = stack.enter_context(Worker(settings.scenario.rules().allowance))
            with _explained(store, at, settings, changes):
                writer = Writer(store, name, check_out(store, worker, at, printing=True), at)
        stack.enter_context(store.transaction(durable=True))
        store.move(name, None, at)
        branch_settings.save(store, name, settings)
        store.append(name, "fork", "", origin | {"by": proposal_log.this_person(), "time": proposal_log.now()})
        proposal_log.inherit(store, parent, name, at)
        if writer is not None:
            apply(writer, settings, changes, passed)


def fork(store: Store, name: str, at: str, parent: str, changes: Changes) -> None:
    refs.check_branch_name(name)
    recipe = changes.recipe(parent, at)
    if store.head(name) is not None:
        if is_unfinished(store, name) and (records.latest(store, name, "fork") or {}).get("recipe") == recipe:
            return  # the same what-if again, which goes on from where it paused
        raise HistoryError(f"the branch {name} already exists", "choose another name")
    settings, passed = branch_settings.load(store, parent), None
    if changes.scenario is not None:
        before, settings = settings, fork_scenario.with_scenario(settings, changes.scenario)
        fork_scenario.require_same_setup(store, at, before, settings, changes.seed is not None)
        changes = changes._replace(limits=fork_scenario.changed_limits(store, at, before, settings))
    if changes.replicate or changes.seed is not None:
        settings = settings._replace(pool=branch_settings.new_pool())
    if changes.patch is not None:
        report = ProposalWorkflow(store, parent, settings.scenario.rules()).judge(
            changes.patch, at, for_fork=True, limits=changes.limits
        )
        require_passed(report, "there is no fork")
        passed = Pass(report, "given to fork")
    branch_off(store, name, at, parent, settings, changes, passed)
