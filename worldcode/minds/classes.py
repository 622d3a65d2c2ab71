"""Users' own Python classes: minds and retrievers."""

import importlib
import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..wire import inputs
from ..wire.errors import Paused, UsageError
from .memory import Memories, Memory
from .mind import Choice, Kept, Observation, Surroundings, Turn

_OURS: set[str] = set()  # the modules that were imported only for a scenario's sake
_importing = threading.RLock()  # a Dask worker does several runs at once
_MEND = "nothing of this tick was applied; mend the class and run again"


def _imported(module: str) -> Any:
    """Afresh for each run, as the class may have been mended, or belong to another scenario with the same names."""
    with _importing:
        if module in _OURS or module not in sys.modules:
            _OURS.add(module)
            sys.modules.pop(module, None)
            importlib.invalidate_caches()
        return importlib.import_module(module)


@contextmanager
def _importing_from(folder: str) -> Iterator[None]:
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


def _method(what: str, name: str, folder: str, method: str) -> Callable[..., Any]:
    """Of a new instance. It may import its neighbours when it is called, too."""
    module, _, attribute = name.partition(":")
    try:
        with _importing_from(folder):
            found: Callable[..., Any] = getattr(getattr(_imported(module), attribute)(), method)
    except Exception as error:
        hint = f'write "module:Class", with the module beside scenario.toml and a method {method} in the class'
        raise UsageError(f"cannot make the {what} {name}: {type(error).__name__}: {error}", hint) from error
    return _importing_from(folder)(found)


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

    def __init__(self, name: str, folder: str) -> None:
        self.name, self._choose = name, _method("mind", name, folder, "choose")

    def turn(self, seen: Observation, around: Surroundings) -> Turn:
        agent = seen["agent"]
        memory = around.shelf.own(agent)
        try:
            acts = _listed(self._choose(seen, memory)) if seen["actions"] else []
            given = [inputs.act(agent, str(name), dict(args)) for name, args in acts]
            given, memory = plain = json.loads(json.dumps([given, memory], allow_nan=False))
            if inputs.is_too_deep(plain):
                raise ValueError("its arguments or memory are nested too deeply")
        except Exception as error:
            raise Paused(f"the mind {self.name} failed for {agent}: {type(error).__name__}: {error}", _MEND) from error
        yield Choice(given)
        return Kept(lambda: around.shelf.keep_own(agent, memory))


class ClassRetriever:
    """Its `retrieve(memories, query)` returns some of `memories`, the most needed first."""

    def __init__(self, name: str, folder: str) -> None:
        self.name, self._retrieve = name, _method("retriever", name, folder, "retrieve")
        self._one_at_a_time = threading.Lock()

    def retrieve(self, memories: Memories, query: Any) -> list[Memory]:
        known = list(memories)
        try:
            with self._one_at_a_time:
                found = list(dict.fromkeys(self._retrieve(known[:], query)))
            if not set(known).issuperset(found):
                raise ValueError("retrieve must return some of the memories that it was given")
            return found
        except Exception as error:
            message = f"the retriever {self.name} failed for {query.agent}: {type(error).__name__}: {error}"
            raise Paused(message, _MEND) from error
