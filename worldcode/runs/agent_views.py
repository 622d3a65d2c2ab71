"""What one agent saw, from a worker that stays up between requests."""

import threading
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from worldcode_library import commits, encoding
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded, in_world
from ..engine.worker import Stopped, Worker
from ..history import reader
from ..history.activity import ActivityCache
from ..history.cache import Memo
from ..history.state_cache import StateCache
from ..protocol.descriptions import Description
from ..protocol.errors import WorldError
from ..protocol.observations import Observation
from ..protocol.requests.sessions import Observe
from ..protocol.steps import LastTick, Position
from ..scenario import settings


def _encoded(state: Any) -> bytes:
    """Nothing is hashed here, so the quickest JSON will do. That one refuses lone surrogates."""
    try:
        return to_json(state)
    except PydanticSerializationError:
        return encoding.encode(state)


class AgentViews:
    """Answers questions about any commit with one worker, which it starts when needed and keeps until `close`."""

    def __init__(self, store: Store, states: StateCache, activity: ActivityCache) -> None:
        self._activity = activity
        self._store, self._states, self._lock = store, states, threading.Lock()
        self._seen: Memo[Observation] = Memo(16)
        self._worker: Worker | None = None
        self._loaded: tuple[str, Loaded] | None = None
        self._engine: tuple[str, str | None, Engine] | None = None  # at a commit, with one agent's news

    def agents(self, branch: str, name: str) -> list[str]:
        with self._lock:
            return self._engine_at(branch, name, None).agents()

    def description(self, branch: str, commit: commits.Commit) -> Description:
        """The program's definitions and Records."""
        with self._lock:
            return self._load(branch, commit).description

    def seen(self, branch: str, name: str, agent: str) -> Observation:
        """All that a mind would be given at the commit `name`: brief, view, events, outcomes and actions."""
        return self._seen.get((name, agent), lambda: self._observe(branch, name, agent))

    def _observe(self, branch: str, name: str, agent: str) -> Observation:
        with self._lock:
            engine = self._engine_at(branch, name, agent)
            engine.require_agent(agent)
            try:
                return engine.send(Observe(agent))
            except Stopped as stopped:
                problems = tuple(map(in_world(engine.loaded.program), stopped.problems))
                raise WorldError("the view failed", problems=problems) from None

    def _news(self, commit: commits.Commit, agent: str | None) -> LastTick:
        """As `reader.news_at`, less what is for other agents alone: in a large world that is nearly all."""
        recent = [self._activity.of(each) for each in reader.walk(self._store, commit.id, commit.tick)]
        acts = [pair for pair in recent[0].acts if pair[0]["agent"] == agent]
        events = [event for each in recent for event in each.events if agent in event.get("to", [agent])]
        return [act for act, _ in acts], [outcome for _, outcome in acts], events

    def _load(self, branch: str, commit: commits.Commit) -> Loaded:
        if self._worker is None or self._worker.process.poll() is not None:
            self.close()
            self._worker = Worker(settings.load(self._store, branch).scenario.rules().allowance)
        if self._loaded and self._loaded[0] != commit.program:
            self._close_engine()
            self._loaded[1].close()
            self._loaded = None
        self._loaded = self._loaded or (
            commit.program,
            Loaded(self._worker, reader.program_at(self._store, commit.id)),
        )
        return self._loaded[1]

    def _close_engine(self) -> None:
        if self._engine:
            self._engine[2].close_session()
            self._engine = None

    def _engine_at(self, branch: str, name: str, agent: str | None) -> Engine:
        store, commit = self._store, commits.read(self._store, name)
        loaded = self._load(branch, commit)
        if self._engine and self._engine[0] == name and agent in (None, self._engine[1]):
            return self._engine[2]
        # A view reads no mind's memory, so that is left out.
        position: Position = {
            "state": _encoded(self._states.at(name)),
            "standing": reader.section(store, commit, "standing", None),
            "news": self._news(commit, agent) if agent is not None else ([], [], []),
            "tick": commit.tick,
            "memory": {},
        }
        self._close_engine()
        self._engine = name, agent, Engine(loaded, position)
        return self._engine[2]

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker = self._loaded = self._engine = None
