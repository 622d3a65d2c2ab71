"""Works out what a run may spend on models, from the scenario's budget and the run's own."""

from collections.abc import Callable

from pydantic import ValidationError

from worldcode_library.store import Store

from ..history import records
from ..minds.models.budgets import BudgetTracker, Limit, Spend, spent_on
from ..minds.settings import Budget
from ..protocol.errors import UsageError
from .scenario_file import Scenario


def budget(calls: int | None = None, tokens: int | None = None, cost: float | None = None) -> Budget:
    """A Budget from a caller's `calls`, `tokens` and `cost`, or a UsageError."""
    try:
        return Budget(calls=calls, tokens=tokens, cost=cost)
    except ValidationError as error:
        raise UsageError(f"the budget on {error.errors()[0]['loc'][0]} must be a number, 0 or more") from None


def limits(standing: Budget, this_run: Budget, spent: Callable[[], Spend]) -> list[Limit]:
    """The limits on a run's model calls.

    The scenario's `standing` budget also counts all that was `spent` before. For each kind that `this_run` caps, that
    cap takes its place and counts from zero.
    """
    run_caps = this_run.model_dump(exclude_none=True)
    standing_caps = standing.model_dump(exclude_none=True)
    in_force = [
        Limit(kind, most, 0, f"--max-{kind} {most:,.10g}", "run again for as much more, or with a larger budget")
        for kind, most in run_caps.items()
    ]
    if standing_caps.keys() - run_caps.keys():
        before = spent()._asdict()
        in_force += [
            Limit(kind, most, before[kind], f"{kind} = {most:,.10g}", f"to go on, run with --max-{kind} N for N more")
            for kind, most in standing_caps.items()
            if kind not in run_caps
        ]
    return in_force


def spent_by(store: Store, branch: str) -> Spend:
    """What the branch has spent on models itself, without what it inherited from its parent."""
    return spent_on(record.body for record in records.EXCHANGE.read(store, branch) if "inherited" not in record.body)


def budget_tracker(store: Store, branch: str, scenario: Scenario, this_run: Budget) -> BudgetTracker:
    return BudgetTracker(limits(scenario.budget, this_run, lambda: spent_by(store, branch)), scenario.calls_per_minute)
