"""Users' own Python classes: minds and retrievers."""

import importlib
import json
from collections.abc import Callable
from typing import Any

from ..protocol import inputs
from ..protocol.errors import Paused, UsageError
from ..protocol.observations import Observation
from .memory.memories import Memories, Memory
from .mind import Choice, Surroundings, Turn, TurnResult
from .user_modules import UserModules

_MEND = "nothing of this tick was applied; mend the class and run again"


def _method(what: str, name: str, modules: UserModules, method: str) -> Callable[..., Any]:
    """The method of a new instance of the class. Call it only while `modules` are in use."""
    module, _, attribute = name.partition(":")
    try:
        with modules.in_use():
            bound: Callable[..., Any] = getattr(getattr(importlib.import_module(module), attribute)(), method)
    except Exception as error:
        hint = f'write "module:Class", with the module beside scenario.toml and a method {method} in the class'
        raise UsageError(f"cannot make the {what} {name}: {type(error).__name__}: {error}", hint) from error
    return bound


def _listed(chosen: Any) -> list[Any]:
    if chosen is None:
        return []
    is_one = isinstance(chosen, tuple) and len(chosen) == 2 and isinstance(chosen[0], str)
    if not is_one and not isinstance(chosen, list | tuple):
        raise TypeError(f"choose must return act(...), a list of them, or None, not {type(chosen).__name__}")
    return [chosen] if is_one else list(chosen)


class ClassMind:
    """Its `choose(observation, memory)` returns what a policy would, and may change `memory`."""

    is_concurrent = False  # a user's class need not be safe for threads

    def __init__(self, name: str, modules: UserModules) -> None:
        self.name, self._choose = name, _method("mind", name, modules, "choose")
        self._modules = modules

    def turn(self, seen: Observation, surroundings: Surroundings) -> Turn:
        agent = seen["agent"]
        memory = surroundings.mind_store.own(agent)
        try:
            with self._modules.in_use():
                acts = _listed(self._choose(seen, memory)) if seen["actions"] else []
            given = [inputs.act(agent, str(name), dict(args)) for name, args in acts]
            given, memory = plain = json.loads(json.dumps([given, memory], allow_nan=False))
            if inputs.is_too_deep(plain):
                raise ValueError("its arguments or memory are nested too deeply")
        except Exception as error:
            raise Paused(f"the mind {self.name} failed for {agent}: {type(error).__name__}: {error}", _MEND) from error
        yield Choice(given)
        return TurnResult(lambda: surroundings.mind_store.keep_own(agent, memory))


class ClassRetriever:
    """Its `retrieve(memories, query)` returns some of `memories`, the most needed first."""

    def __init__(self, name: str, modules: UserModules) -> None:
        self.name, self._retrieve = name, _method("retriever", name, modules, "retrieve")
        self._modules = modules

    def retrieve(self, memories: Memories, query: Any) -> list[Memory]:
        known = list(memories)
        try:
            with self._modules.in_use():  # one call at a time, and a generator does its work only here
                found = list(dict.fromkeys(self._retrieve(known[:], query)))
            if not set(known).issuperset(found):
                raise ValueError("retrieve must return some of the memories that it was given")
            return found
        except Exception as error:
            message = f"the retriever {self.name} failed for {query.agent}: {type(error).__name__}: {error}"
            raise Paused(message, _MEND) from error
