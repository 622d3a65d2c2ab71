"""The states that the gate plays from."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Stopped
from ..protocol.inputs import Patch
from ..protocol.steps import Position

_MOST_RIVALS = 8


def derived_seed(*parts: int | str) -> int:
    """A seed that follows from `parts` alone."""
    return int(sha256(json.dumps(parts).encode()).hexdigest()[:7], 16)


def rivals_of(author: str, agents: list[str]) -> list[str]:
    """Those whom a patch's author is compared with: all other agents, or a few from all over a long roll."""
    others = [agent for agent in agents if agent != author]
    return others[:: max(1, math.ceil(len(others) / _MOST_RIVALS))]


class Start:
    """A state to search from, under the patched program and under the base."""

    def __init__(
        self,
        name: str,
        seed: int,
        tick: int,
        params: dict[str, Any] | None,
        make: Callable[[bool], Engine | None],
        commit: str | None = None,
    ) -> None:
        """`make(True)` gives an engine at this state under the patched program, and `make(False)` under the base."""
        self.name, self.seed, self.tick, self.params = name, seed, tick, params
        self.commit = commit  # of a live state that is not the head's
        self._make = make

    @cached_property
    def patched(self) -> Engine:
        engine = self._make(True)
        assert engine is not None
        return engine

    @cached_property
    def base(self) -> Engine | None:
        """None if there is no base program, or it cannot reach this state."""
        with suppress(Stopped):
            return self._make(False)
        return None

    def close(self) -> None:
        """Give back the memory of the engines. Each is made again if it is needed."""
        for name in ("patched", "base"):
            if engine := vars(self).pop(name, None):
                engine.close_session()


def from_setup(name: str, patched: Loaded, base: Loaded | None, seed: int, params: dict[str, Any]) -> Start:
    """The state that setup builds from this seed and these parameters."""

    def make(is_patched: bool) -> Engine | None:
        loaded = patched if is_patched else base
        if loaded is None:
            return None
        engine = Engine(loaded)
        engine.step([{"kind": "setup", "seed": seed, "params": params}])
        return engine

    return Start(name, seed, 0, params, make)


def from_position(patched: Loaded, base: Loaded, position: Position, patch: Patch, commit: str | None = None) -> Start:
    """A state of the history, which `patch` carries over to the patched program."""

    def make(is_patched: bool) -> Engine:
        engine = Engine(base, position)
        if not is_patched:
            return engine
        carried, _ = engine.patched(patched, [patch])
        engine.close_session()
        return carried

    return Start("live", position["standing"]["seed"], position["tick"], None, make, commit)
