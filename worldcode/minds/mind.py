"""A mind is a function of what an agent sees and remembers. It gives inputs and a new memory."""

import importlib
import json
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from ..wire import inputs
from ..wire.errors import Paused, UsageError


class Situation(NamedTuple):
    observation: dict[str, Any]  # agent, tick, brief, view, events, outcomes, and the names of the actions on offer
    memory: Any
    commit: str
    description: dict[str, Any]  # of the program


class Choice(NamedTuple):
    inputs: list[Any]
    memory: Any
    # Work that must be done one agent at a time and in order, such as proposing. It gives the final choice.
    then: Callable[[], "Choice"] | None = None


class Mind(Protocol):
    def choose(self, situation: Situation) -> Choice: ...


class ClassMind:
    """A user's class. Its `choose(observation, memory)` returns what a policy would, and may change `memory`."""

    def __init__(self, name: str, folder: str) -> None:
        self.name = name
        module, _, attribute = name.partition(":")
        sys.path.insert(0, folder)
        try:
            self.own = getattr(importlib.import_module(module), attribute)()
        except Exception as error:
            hint = 'write class = "module:Class", with the module beside scenario.toml'
            raise UsageError(f"cannot make the mind {name}: {type(error).__name__}: {error}", hint) from error
        finally:
            sys.path.remove(folder)

    def choose(self, situation: Situation) -> Choice:
        agent, memory = situation.observation["agent"], situation.memory or {}
        try:
            chosen = self.own.choose(situation.observation, memory)
            acts = [] if chosen is None else chosen if isinstance(chosen, list) else [chosen]
            given = [inputs.act(agent, str(name), dict(args)) for name, args in acts]
            return Choice(*json.loads(json.dumps([given, memory], allow_nan=False)))
        except Exception as error:
            hint = "nothing of this tick was applied; mend the class and run again"
            raise Paused(f"the mind {self.name} failed for {agent}: {type(error).__name__}: {error}", hint) from error
