"""A world as a PettingZoo ParallelEnv. Each step is one tick, by the same transition as a run's."""

import copy
import weakref
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from ...engine.engine import Engine
from ...history.writer import Writer
from ...protocol import inputs
from ...protocol.errors import UsageError, WorldError
from ...protocol.requests.rl import GetActionShapes, GetViewShape, ObserveWithRewards
from ..planner import whole
from .actions import Actions
from .codecs import Codec, Misfit, WholeJson
from .shapes import codec_for
from .shared_world import Arena, Recorder

ByAgent = dict[str, Any]


class WorldParallelEnv(ParallelEnv[str, Any, Any]):
    """`agents` is a pattern or a list of names. The world's policies play all the others."""

    metadata = {"name": "worldcode", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        arena: Arena,
        agents: str | Sequence[str],
        ticks: int,
        observations: str,
        idle: bool | None,
        names: Sequence[str],
        record: str | Path | None,
    ) -> None:
        if observations not in ("typed", "json"):
            raise UsageError(f'observations must be "typed" or "json", not {observations!r}')
        self.ticks, self._as_json = whole("ticks", ticks, 10**12), observations == "json"
        self._arena, self._wanted = arena, agents if isinstance(agents, str) else list(agents)
        self.agents, self.observation_spaces, self.action_spaces = [], {}, {}
        self._codecs: dict[str, Codec] = {}
        self._views: ByAgent = {}  # the last of each agent that has had a part in this episode
        self._writer: Writer | None = None
        self._random = np.random.default_rng()
        with arena.explaining("the world cannot start"):
            self._hold(arena.start(arena.found.scenario.seed)[0])  # only to learn the spaces
            self._survey(names, idle)
            self._recorder = record and Recorder(record, arena.found)
        self._is_open, arena.users = True, arena.users + 1

    def _hold(self, engine: Engine) -> None:
        self._engine, self._let_go = engine, weakref.finalize(self, self._arena.dropped.append, engine)

    def _is_ours(self, agent: str) -> bool:
        return fnmatchcase(agent, self._wanted) if isinstance(self._wanted, str) else agent in self._wanted

    def _survey(self, names: Sequence[str], idle: bool | None) -> None:
        present, named = self._engine.agents(), [] if isinstance(self._wanted, str) else self._wanted
        self.possible_agents = list(filter(self._is_ours, dict.fromkeys([*present, *named, *names])))
        first = next(filter(self._is_ours, present), None)
        if not present:
            raise UsageError("the world starts with no agents", "give it an @agents that names one")
        if first is None:
            hint = f"its agents are {', '.join(present[:10])}"
            raise UsageError(f"the world starts with no agent that matches {self._wanted!r}", hint)
        shapes = self._engine.send(GetActionShapes())
        may_idle = (not shapes.always if idle is None else idle) or not shapes.actions
        self._actions = Actions(shapes.actions, list(dict.fromkeys([*present, *named, *names])), may_idle)
        self.choices, here = self._actions.choices, set(present)
        for agent in self.possible_agents:
            self._admit(agent, agent if agent in here else first)

    def _admit(self, agent: str, like: str) -> None:
        codec = WholeJson() if self._as_json else codec_for(self._engine.send(GetViewShape(like)))
        self._codecs[agent], self.observation_spaces[agent] = codec, codec.space
        self.action_spaces[agent] = copy.deepcopy(self._actions.space())  # its own, so that each can be seeded

    def observation_space(self, agent: str) -> Space[Any]:
        self._require_known(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        self._require_known(agent)
        return self.action_spaces[agent]

    def _require_known(self, agent: str) -> None:
        if agent not in self._codecs:
            raise UsageError(f"there is no agent {agent!r} here", "if it is born later, give its name in names=[...]")

    @property
    def branch(self) -> str | None:
        """On which this episode is recorded."""
        return self._writer.branch if self._writer else None

    def _newcomers(self) -> list[str]:
        """PettingZoo lets no agent return, so one that does is left to the policies."""
        found = [agent for agent in self._engine.agents() if agent not in self._views and self._is_ours(agent)]
        for agent in found:
            if agent not in self._codecs:
                self._admit(agent, agent)
                self.possible_agents.append(agent)
                self.action_space(agent).seed(int(self._random.integers(1 << 32)))  # nobody could seed it before now
        return found

    def _observation(self, agent: str) -> Any:
        try:
            return self._codecs[agent].encode(self._views[agent])
        except Misfit as misfit:
            message = f"the view of {agent} does not fit its space: {'.'.join(misfit.path) or 'it'} {misfit}"
            hint = 'put what varies in a Record with declared types, or pass observations="json"'
            raise WorldError(message, hint) from None

    def _sense(self, agents: list[str], tick: int) -> tuple[ByAgent, ByAgent, ByAgent]:
        sensed = self._engine.send(ObserveWithRewards(agents))
        self._views |= {agent: found["view"] for agent, found in sensed.items() if "view" in found}
        infos = {
            agent: {"tick": tick, "action_mask": self._actions.mask(found.get("actions", ()))}
            | {key: value for key, value in found.items() if key in ("outcomes", "events", "no_reward")}
            for agent, found in sensed.items()
        }
        return sensed, {agent: self._observation(agent) for agent in agents}, infos

    def _require_open(self) -> None:
        if not self._is_open:
            raise UsageError("this environment has been closed")

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """`seed` is the world's own, as in `worldcode init`. Later episodes draw theirs from it."""
        self._require_open()
        self.agents, self._views, self._writer = [], {}, None
        seed = int(seed) if isinstance(seed, np.integer) else seed
        with self._arena.explaining("the world cannot start"):
            engine, setup = self._arena.start(int(self._random.integers(1 << 63)) if seed is None else seed)
            self._random = self._random if seed is None else np.random.default_rng(abs(seed))
            self._let_go()
            self._hold(engine)
            self._writer = self._recorder.begin(engine, setup) if self._recorder else None
            agents = self._newcomers()
            _, observations, infos = self._sense(agents, 0)
        self.agents = agents
        return observations, infos

    def _acts(self, actions: Mapping[str, Any]) -> list[Any]:
        for agent in actions.keys() - self._views.keys():
            raise UsageError(f"there is an action for {agent!r}, who has no part in this episode")
        acts: list[Any] = []
        for agent in self.agents:
            try:
                acts += [inputs.act(agent, *found) for found in self._actions.decode(actions.get(agent))]
            except Misfit as misfit:
                where = "".join(f" at {path}" for path in [".".join(misfit.path)] if path)
                raise UsageError(f"the action of {agent}{where} {misfit}") from None
        return acts

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """An agent that is given no action lets the tick pass."""
        self._require_open()
        if not self.agents:
            raise UsageError("no episode is under way", "call reset() first")
        acts, playing = self._acts(actions), self.agents
        with self._arena.explaining("the world stopped"):
            step = self._engine.step(acts, minds=self._arena.minds, chosen=playing)
            self.agents = []  # the tick is taken, so after a failure below the episode cannot go on
            if self._writer:
                self._writer.commit(step)
            is_late = step.tick >= self.ticks
            playing = playing + ([] if step.done or is_late else self._newcomers())
            sensed, observations, infos = self._sense(playing, step.tick)
        ended = {agent: step.done or "view" not in found for agent, found in sensed.items()}
        self.agents = [agent for agent in playing if not (ended[agent] or is_late)]
        cut = {agent: is_late and not ended[agent] for agent in playing}
        return observations, {agent: found["reward"] for agent, found in sensed.items()}, ended, cut, infos

    def render(self) -> None:
        """There is no render mode."""

    def clone(self) -> Self:
        """Another environment at the same point, in the same worker. It records nothing."""
        self._require_open()
        other = copy.copy(self)
        other._hold(self._arena.clone(self._engine))
        for name in ("agents", "possible_agents", "observation_spaces", "_codecs", "_views"):
            setattr(other, name, copy.copy(getattr(self, name)))
        other.action_spaces, other._random = copy.deepcopy((self.action_spaces, self._random))
        other._writer = other._recorder = None
        self._arena.users += 1
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def close(self) -> None:
        if self._is_open:
            self._is_open, self._arena.users = False, self._arena.users - 1
            self._let_go()
            if self._recorder:
                self._recorder.close()
            if not self._arena.users:
                self._arena.worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
