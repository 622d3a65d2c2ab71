"""Makes the minds that a scenario names."""

import logging
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ..minds.mind import Mind
from ..minds.models.client import Client
from ..minds.settings import PERSON, Casting
from ..minds.user_classes import ClassMind, ClassRetriever
from ..minds.user_modules import UserModules
from ..protocol.errors import UsageError
from .scenario_file import Scenario

if TYPE_CHECKING:
    from ..minds.agent import Faculties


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
