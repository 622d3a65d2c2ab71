"""What one agent saw, from a worker that stays up between requests."""

import threading
from typing import Any

from worldcode_library import commits, encoding
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded, in_world
from ..engine.worker import Stopped, Worker
from ..history import reading
from ..runs import settings
from ..wire.errors import WorldError
from .memo import Memo
from .states import States


class Eyes:
    def __init__(self, store: Store, states: States) -> None:
        self._store, self._states, self._turn = store, states, threading.Lock()
        self._seen: Memo[dict[str, Any]] = Memo(16)
        self._worker: Worker | None = None
        self._loaded: tuple[str, Loaded] | None = None
        self._engine: tuple[str, Engine] | None = None

    def agents(self, branch: str, name: str) -> list[str]:
        with self._turn:
            return self._stand_at(branch, name).agents()

    def seen(self, branch: str, name: str, agent: str) -> dict[str, Any]:
        """All that a mind would be given at the commit `name`: brief, view, events, outcomes and actions."""
        return self._seen.get((name, agent), lambda: self._observe(branch, name, agent))

    def _observe(self, branch: str, name: str, agent: str) -> dict[str, Any]:
        with self._turn:
            engine = self._stand_at(branch, name)
            engine.require_agent(agent)
            try:
                reply = engine.ask("observe_one", agent=agent)
            except Stopped as stopped:
                problems = tuple(map(in_world(engine.loaded.program), stopped.problems))
                raise WorldError("the view failed", problems=problems) from None
        return dict(reply["observation"])

    def _stand_at(self, branch: str, name: str) -> Engine:
        store, commit = self._store, commits.read(self._store, name)
        if self._worker is None or self._worker.process.poll() is not None:
            self.close()
            self._worker = Worker(settings.load(store, branch).scenario.rules().allowance)
        if self._engine and self._engine[0] == name:
            return self._engine[1]
        # A view reads no mind's memory, so that is left out.
        position = {
            "state": encoding.encode(self._states.at(name)),
            "standing": reading.section(store, commit, "standing", None),
            "news": reading.news_at(store, name),
        }
        if self._engine:
            self._engine[1].ask("close")
            self._engine = None
        if self._loaded and self._loaded[0] != commit.program:
            self._loaded[1].ask("close")
            self._loaded = None
        self._loaded = self._loaded or (commit.program, Loaded(self._worker, reading.program_at(store, name)))
        self._engine = name, Engine(self._loaded[1], tick=commit.tick, **position)
        return self._engine[1]

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker = self._loaded = self._engine = None
