"""Makes the minds that a scenario names, with the budget that they share."""

import logging
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from pydantic import ValidationError

from worldcode_library.store import Store

from ..history import records
from ..history.tick_records import EXCHANGE
from ..minds.classes import ClassMind, ClassRetriever
from ..minds.mind import Mind
from ..minds.models.budgets import Limit, Purse, Spend, spent_on
from ..minds.models.client import Client
from ..minds.settings import PERSON, Budget, Casting
from ..minds.user_modules import UserModules
from ..protocol.errors import UsageError
from .scenario_file import Scenario

if TYPE_CHECKING:
    from ..minds.agent import Faculties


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
    return spent_on(record.body for record in records.read(store, branch, EXCHANGE) if "inherited" not in record.body)


def purse(store: Store, branch: str, scenario: Scenario, this_run: Budget) -> Purse:
    return Purse(limits(scenario.budget, this_run, lambda: spent_by(store, branch)), scenario.calls_per_minute)


def notice_unmatched(scenario: Scenario, roster: Callable[[], list[str]]) -> None:
    """Warn of each pattern under [[minds]] that matches no agent. It is no error, as agents may be yet to come."""
    patterns = [mind.agents for mind in scenario.minds if mind.is_hosted and not mind.person and mind.agents != "*"]
    agents = roster() if patterns else []
    for pattern in patterns:
        if not any(fnmatchcase(agent, pattern) for agent in agents):
            logging.getLogger("worldcode").warning("agents = %a, under [[minds]], matches nobody at present", pattern)


def faculties(scenario: Scenario, casting: Casting, modules: UserModules | None, client: Client) -> "Faculties":
    """The model client, retriever and settings that a mind thinks with. With no `modules`, no retriever is imported."""
    from ..minds.agent import Faculties  # NumPy is slow to import
    from ..minds.person import Person

    retriever = ClassRetriever(casting.memory.retriever, modules) if casting.memory.retriever and modules else None
    may_propose = casting.may_propose and scenario.patches.approval != "never"
    return Faculties(casting, scenario.pairs, client, Person(), retriever, scenario.patches.tries if may_propose else 0)


def connect(client: Client, models: set[str]) -> None:
    """Connect to each of the named models. Under a budget on cost, one with no price is refused."""
    for name in sorted(models - {PERSON}):
        if client.models[name].price is None and any(limit.kind == "cost" for limit in client.purse.limits):
            hint = f"add price = {{ input = ..., output = ... }}, for a million tokens, under [models.{name}]"
            raise UsageError(f"there is a budget on cost, and the model {name} has no price", hint)
        client.connect(name)


def mind(scenario: Scenario, casting: Casting, modules: UserModules, client: Client) -> Mind:
    """The mind for one entry under [[minds]]: the user's own class, or the built-in agent."""
    if casting.mind_class:
        return ClassMind(casting.mind_class, modules)
    from ..minds.loop import AgentMind

    resources = faculties(scenario, casting, modules, client)
    connect(client, resources.everyone())
    return AgentMind(resources)
