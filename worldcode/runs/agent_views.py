"""What one agent saw at a commit: asked once with `view`, or often with `AgentViews`, which keeps its worker."""

import threading
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from worldcode_library import commits, encoding
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded, in_world
from ..engine.worker import Stopped, Worker
from ..history import reader, refs
from ..history.activity import ActivityCache
from ..history.cache import LruCache
from ..history.state_cache import StateCache
from ..history.writer import check_out
from ..protocol.descriptions import Description
from ..protocol.errors import WorldError
from ..protocol.observations import Observation
from ..protocol.requests.sessions import Observe
from ..protocol.steps import LastTick, Position
from ..scenario import settings
from .failures import relabel


def view(store: Store, worker: Worker, ref: str, agent: str) -> Any:
    """What the world's @view shows to an agent at `ref`."""
    commit = refs.resolve(store, ref)
    try:
        return check_out(store, worker, commit, printing=True).view(agent)
    except Stopped as stopped:
        place = relabel(store, commit, settings.load(store, refs.branch_of(store, ref)))
        raise WorldError("the view failed", problems=tuple(map(place, stopped.problems))) from None


class _OpenSession(NamedTuple):
    """The session that the worker has open."""

    commit: str
    agent: str | None  # whose news it was given
    engine: Engine


def _encoded(state: Any) -> bytes:
    """The state as JSON. Nothing is hashed here, so the quickest encoder will do, but it refuses lone surrogates."""
    try:
        return to_json(state)
    except PydanticSerializationError:
        return encoding.encode(state)


class AgentViews:
    """Answers questions about any commit with one worker, which it starts when needed and keeps until `close`."""

    def __init__(self, store: Store, states: StateCache, activity: ActivityCache) -> None:
        self._activity = activity
        self._store = store
        self._states = states
        self._lock = threading.Lock()
        self._seen: LruCache[Observation] = LruCache(16)
        self._worker: Worker | None = None
        self._loaded: Loaded | None = None
        self._program = ""  # the name of the one that is loaded
        self._session: _OpenSession | None = None

    def agents(self, branch: str, name: str) -> list[str]:
        """The agents that exist at the commit `name`."""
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
        recent = [self._activity.of(walked) for walked in reader.walk(self._store, commit.id, commit.tick)]
        acts = [pair for pair in recent[0].acts if pair[0]["agent"] == agent]
        events = [event for activity in recent for event in activity.events if agent in event.get("to", [agent])]
        return [act for act, _ in acts], [outcome for _, outcome in acts], events

    def _load(self, branch: str, commit: commits.Commit) -> Loaded:
        """The commit's program, in a worker that is alive."""
        if self._worker is None or self._worker.process.poll() is not None:
            self.close()
            self._worker = Worker(settings.load(self._store, branch).scenario.rules().allowance)
        if self._loaded and self._program != commit.program:
            self._close_session()
            self._loaded.close()
            self._loaded = None
        if self._loaded is None:
            self._loaded = Loaded(self._worker, reader.program_at(self._store, commit.id))
            self._program = commit.program
        return self._loaded

    def _close_session(self) -> None:
        if self._session:
            self._session.engine.close_session()
            self._session = None

    def _engine_at(self, branch: str, name: str, agent: str | None) -> Engine:
        """An engine at the commit `name`, with the news of `agent`. With no agent, any news will do."""
        commit = commits.read(self._store, name)
        loaded = self._load(branch, commit)
        if self._session and self._session.commit == name and agent in (None, self._session.agent):
            return self._session.engine
        # A view reads no mind's memory, so that is left out.
        position: Position = {
            "state": _encoded(self._states.at(name)),
            "standing": reader.standing(self._store, commit),
            "news": self._news(commit, agent) if agent is not None else ([], [], []),
            "tick": commit.tick,
            "memory": {},
        }
        self._close_session()
        self._session = _OpenSession(name, agent, Engine(loaded, position))
        return self._session.engine

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker = self._loaded = self._session = None
