"""`worldcode.learn`."""

import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from pydantic import ValidationError

from worldcode_library.errors import Absent
from worldcode_library.store import Store

from ..engine.programs import assemble
from ..engine.worker import Worker
from ..history import refs
from ..learning import first_program, prompt_builder, trajectories
from ..learning.broken_transitions import described as described
from ..learning.evidence import Evidence
from ..learning.loop import Learner, Progress
from ..learning.loop import RoundRow as RoundRow
from ..learning.repair_support import author_settings, first_flaw, paused
from ..learning.report import report
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.exchanges import ExchangeLog
from ..minds.settings import Budget, Model
from ..protocol.errors import Paused, UsageError
from ..scenario import settings, spending
from ..scenario.scenario_file import Scenario
from .locations import Place, locate
from .result import Result
from .translation import translated

_LONGEST_ABOUT = 20_000
_RESUME = "every finished round is kept: the same command resumes, and with --rounds 0 it gives the report"


def _checked(model: str | None, base_url: str | None, reply: int | None, **most: int | None) -> tuple[Model, Budget]:
    try:
        return author_settings(model or "", base_url, reply), Budget(**most)
    except ValidationError as error:
        raise UsageError(": ".join(first_flaw(error))) from None


def _opened(
    stack: ExitStack, place: str | Path, branch: str, world: str | None, data: Path, learns: bool
) -> tuple[Store, Evidence]:
    """Nothing is written, and no repository is made, until the data and the program have proved sound."""
    refs.check_branch_name(branch)
    worker, evidence = stack.enter_context(Worker()), Evidence()
    episodes = trajectories.read(data)
    store = None
    with suppress(Absent):  # an empty file will do for a new repository
        store = stack.enter_context(closing(Store(place, create=isinstance(place, Path) and place.exists())))
    start = None if world is None else first_program.find(store, world)
    if store is not None:
        stack.enter_context(store.hold(branch))
    resumes = store is not None and store.head(branch) is not None
    if store is not None and resumes:
        first_program.require_resumable(store, branch, worker, start)
        evidence.load(store, branch)
    if store is not None and start is not None and start.branch is not None:
        evidence.load(store, start.branch, with_episodes=False)
    evidence.add(episodes)
    evidence.require_enough(learns)
    start = start or first_program.Start(assemble(prompt_builder.baseline(evidence.training_data().train)))
    first = None if resumes else first_program.set_up(worker, start)
    if store is None:
        store = stack.enter_context(closing(Store(place, create=True)))
        stack.enter_context(store.hold(branch))
    with store.transaction(durable=True):
        if first is not None:
            first_program.create_branch(store, branch, start, *first)
        evidence.save(store, branch)
    worker.close()
    return store, evidence


@translated
def learn(
    trajectories: Place,
    repo: Place | None = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    branch: str = "main",
    start: Place | None = None,
    about: str = "",
    rounds: int = 15,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    reply_tokens: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Have `model` write and repair a program that predicts `trajectories`, and give its report.

    `start` is a world's file or a ref. With `rounds=0` the program is only scored, and no model is needed.
    """
    if type(rounds) is not int or rounds < 0 or len(about) > _LONGEST_ABOUT:
        raise UsageError(f"rounds must be a whole number, 0 or more, and about at most {_LONGEST_ABOUT:,} characters")
    if rounds and not model:
        raise UsageError("learning needs a model", "name one with --model, or only score the program with --rounds 0")
    chosen, budget = _checked(model, base_url, reply_tokens, calls=max_calls, tokens=max_tokens)
    world, tracker = None if start is None else os.fspath(start), BudgetTracker()
    with ExitStack() as stack:
        store, evidence = _opened(stack, locate(repo), branch, world, Path(trajectories), rounds > 0)
        own = settings.load(store, branch)
        allowance = own.scenario.rules().allowance
        if rounds:
            tracker = spending.budget_tracker(store, branch, Scenario(), budget)
            client = stack.enter_context(
                closing(Client({chosen.name: chosen}, ExchangeLog(store, branch, own.pool), tracker))
            )
            learner = Learner(store, branch, evidence.training_data(), client, about.strip(), allowance)
            try:
                learner.run(rounds, progress)
            except (Paused, KeyboardInterrupt) as cause:
                raise paused(cause, _RESUME) from None
        with Worker(allowance) as worker:
            spent = {"calls": tracker.spent.calls, "tokens": tracker.spent.tokens}
            return Result({"ok": True, **report(store, branch, worker, evidence), **spent})
