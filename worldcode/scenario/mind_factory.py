"""Makes the minds that a scenario names, with the budget that they share."""

import logging
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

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


def budget(**given: Any) -> Budget:
    try:
        return Budget(**given)
    except ValidationError as error:
        raise UsageError(f"the budget on {error.errors()[0]['loc'][0]} must be a number, 0 or more") from None


def limits(standing: Budget, this_run: Budget, spent: Callable[[], Spend]) -> list[Limit]:
    """A `standing` budget covers all that was `spent` before, too. One given to a run takes its place."""
    given, written = this_run.model_dump(exclude_none=True), standing.model_dump(exclude_none=True)
    found = [
        Limit(kind, most, 0, f"--max-{kind} {most:,.10g}", "run again for as much more, or with a larger budget")
        for kind, most in given.items()
    ]
    if written.keys() - given.keys():
        before = spent()._asdict()
        found += [
            Limit(kind, most, before[kind], f"{kind} = {most:,.10g}", f"to go on, run with --max-{kind} N for N more")
            for kind, most in written.items()
            if kind not in given
        ]
    return found


def spent_by(store: Store, branch: str) -> Spend:
    return spent_on(record.body for record in records.read(store, branch, EXCHANGE) if "inherited" not in record.body)


def purse(store: Store, branch: str, scenario: Scenario, this_run: Budget) -> Purse:
    return Purse(limits(scenario.budget, this_run, lambda: spent_by(store, branch)), scenario.calls_per_minute)


def notice_unmatched(scenario: Scenario, roster: Callable[[], list[str]]) -> None:
    """A pattern that fits nobody is most likely a slip, but no error, as its agents may be yet to come."""
    patterns = [mind.agents for mind in scenario.minds if mind.is_hosted and not mind.person and mind.agents != "*"]
    agents = roster() if patterns else []
    for pattern in patterns:
        if not any(fnmatchcase(agent, pattern) for agent in agents):
            logging.getLogger("worldcode").warning("agents = %a, under [[minds]], matches nobody at present", pattern)


def faculties(scenario: Scenario, casting: Casting, modules: UserModules | None, client: Client) -> "Faculties":
    """With no `modules`, a user's retriever is not imported."""
    from ..minds.agent import Faculties  # NumPy is slow to import
    from ..minds.person import Person

    retriever = ClassRetriever(casting.memory.retriever, modules) if casting.memory.retriever and modules else None
    may_propose = casting.may_propose and scenario.patches.approval != "never"
    return Faculties(casting, scenario.pairs, client, Person(), retriever, scenario.patches.tries if may_propose else 0)


def connect(client: Client, models: set[str]) -> None:
    for name in sorted(models - {PERSON}):
        if client.models[name].price is None and any(limit.kind == "cost" for limit in client.purse.limits):
            hint = f"add price = {{ input = ..., output = ... }}, for a million tokens, under [models.{name}]"
            raise UsageError(f"there is a budget on cost, and the model {name} has no price", hint)
        client.connect(name)


def mind(scenario: Scenario, casting: Casting, modules: UserModules, client: Client) -> Mind:
    if casting.mind_class:
        return ClassMind(casting.mind_class, modules)
    from ..minds.loop import AgentMind

    made = faculties(scenario, casting, modules, client)
    connect(client, made.everyone())
    return AgentMind(made)
