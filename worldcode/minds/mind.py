"""A mind is a function of what an agent sees and remembers. It gives inputs and a new memory."""

import copy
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


_OURS: set[str] = set()  # the modules that were imported only for a scenario's sake


def _imported(module: str) -> Any:
    """Afresh for each run, as the class may have been mended, or belong to another scenario with the same names."""
    if module in _OURS or module not in sys.modules:
        _OURS.add(module)
        sys.modules.pop(module, None)
        importlib.invalidate_caches()
    return importlib.import_module(module)


def _listed(chosen: Any) -> list[Any]:
    if chosen is None:
        return []
    is_one = isinstance(chosen, tuple) and len(chosen) == 2 and isinstance(chosen[0], str)
    if not is_one and not isinstance(chosen, list | tuple):
        raise TypeError(f"choose must return act(...), a list of them, or None, not {type(chosen).__name__}")
    return [chosen] if is_one else list(chosen)


class ClassMind:
    """A user's class. Its `choose(observation, memory)` returns what a policy would, and may change `memory`."""

    def __init__(self, name: str, folder: str) -> None:
        self.name = name
        module, _, attribute = name.partition(":")
        sys.path.insert(0, folder)
        try:
            self.own = getattr(_imported(module), attribute)()
        except Exception as error:
            hint = 'write class = "module:Class", with the module beside scenario.toml'
            raise UsageError(f"cannot make the mind {name}: {type(error).__name__}: {error}", hint) from error
        finally:
            sys.path.remove(folder)

    def choose(self, situation: Situation) -> Choice:
        agent = situation.observation["agent"]
        if not situation.observation["actions"]:
            return Choice([], situation.memory)
        # Another kind of mind may have played the agent until now.
        memory = copy.deepcopy(situation.memory) if isinstance(situation.memory, dict) else {}
        try:
            acts = _listed(self.own.choose(situation.observation, memory))
            given = [inputs.act(agent, str(name), dict(args)) for name, args in acts]
            plain = json.loads(json.dumps([given, memory], allow_nan=False))
            if inputs.is_too_deep(plain):
                raise ValueError("its arguments or memory are nested too deeply")
            return Choice(*plain)
        except Exception as error:
            hint = "nothing of this tick was applied; mend the class and run again"
            raise Paused(f"the mind {self.name} failed for {agent}: {type(error).__name__}: {error}", hint) from error
