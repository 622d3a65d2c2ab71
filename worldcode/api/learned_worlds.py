"""`worldcode.learn`, which has a model write a program that predicts recorded trajectories."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

from pydantic import ValidationError

from ..engine.worker import Worker
from ..learning.branch_setup import open_branch
from ..learning.broken_transitions import describe_broken as describe_broken
from ..learning.loop import Learner, Progress
from ..learning.repair_support import author_settings, first_flaw, paused
from ..learning.report import LearningReport, report
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.exchanges import ExchangeLog
from ..minds.settings import Budget
from ..protocol.errors import Paused, UsageError
from ..scenario import settings, spending
from ..scenario.scenario_file import Scenario
from .locations import Place, locate
from .result import Result, as_result
from .translation import translated

_LONGEST_ABOUT = 20_000
_RESUME = "every finished round is kept: the same command resumes, and with --rounds 0 it gives the report"


class LearningOutcome(LearningReport):
    """The report on a learned program, with what this call spent."""

    ok: bool
    calls: int
    tokens: int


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
) -> Result[LearningOutcome]:
    """Have `model` write and repair a program that predicts `trajectories`, and give its report.

    `start` is a world's file or a ref. With `rounds=0` the program is only scored, and no model is needed.
    """
    if type(rounds) is not int or rounds < 0 or len(about) > _LONGEST_ABOUT:
        raise UsageError(f"rounds must be a whole number, 0 or more, and about at most {_LONGEST_ABOUT:,} characters")
    if rounds and not model:
        raise UsageError("learning needs a model", "name one with --model, or only score the program with --rounds 0")
    try:
        author = author_settings(model or "", base_url, reply_tokens)
        budget = Budget(calls=max_calls, tokens=max_tokens)
    except ValidationError as error:
        raise UsageError(": ".join(first_flaw(error))) from None
    world = None if start is None else os.fspath(start)
    tracker = BudgetTracker()
    with ExitStack() as stack:
        store, evidence = open_branch(stack, locate(repo), branch, world, Path(trajectories), rounds > 0)
        stored = settings.load(store, branch)
        allowance = stored.scenario.rules().allowance
        if rounds:
            tracker = spending.budget_tracker(store, branch, Scenario(), budget)
            client = stack.enter_context(
                closing(Client({author.name: author}, ExchangeLog(store, branch, stored.pool), tracker))
            )
            learner = Learner(store, branch, evidence.training_data(), client, about.strip(), allowance)
            try:
                learner.run(rounds, progress)
            except (Paused, KeyboardInterrupt) as cause:
                raise paused(cause, _RESUME) from None
        with Worker(allowance) as worker:
            scores = report(store, branch, worker, evidence)
    outcome: LearningOutcome = {"ok": True, **scores, "calls": tracker.spent.calls, "tokens": tracker.spent.tokens}
    return as_result(outcome)
