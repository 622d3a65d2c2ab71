"""Plays episodes of a Gymnasium environment, at random or by a planner."""

import random
from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from ...learning.trajectories import Transition
from ...protocol.errors import UsageError
from ..checks import plain_data
from ..planner import Planner
from ..recorder import PlayedEpisode

Env = gymnasium.Env[Any, Any]


def make(name: str, options: Mapping[str, Any], as_text: bool) -> Env:
    """The Gymnasium environment called `name`. With `as_text`, it renders itself as text."""
    try:
        env = gymnasium.make(name, **options)
        if not as_text:
            return env
        env.close()
        if "ansi" not in env.metadata.get("render_modes", ()):
            raise UsageError(f"{name} cannot be shown as text", "take its observations as JSON")
        return gymnasium.make(name, **{**options, "render_mode": "ansi"})
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, LookupError) as error:
        raise UsageError(f"Gymnasium cannot make {name}: {str(error)[:300]}") from None


def actions_of(env: Env) -> range:
    """Every action of an environment, for a planner to try."""
    space = env.action_space
    if not isinstance(space, Discrete):
        hint = "in Python, give worldcode.planner a list of the actions to try"
        raise UsageError(f"planning needs a Discrete action space, and this one is a {type(space).__name__}", hint)
    return range(int(space.start), int(space.start + space.n))


def play(env: Env, planner: Planner | None, seed: int, steps: int, explore: float, as_text: bool) -> PlayedEpisode:
    """Play one episode of at most `steps` steps. `explore` is the share of a planner's actions that are random."""

    def as_recorded(observation: Any) -> Any:
        return plain_data(env.render() if as_text else observation, "the environment's observation")

    # The environment, the sampler and the coin each have their own stream, or their draws would move together.
    coin = random.Random(f"actions/{seed}")
    env.action_space.seed(coin.getrandbits(64))
    before = as_recorded(env.reset(seed=seed)[0])
    transitions: list[Transition] = []
    if planner:
        planner.reset()
        planner.observe(before)
    while True:
        action = planner.choose() if planner and coin.random() >= explore else env.action_space.sample()
        observation, reward, done, truncated, info = env.step(action)
        after = as_recorded(observation)
        earned = plain_data(float(reward), "the environment's reward")
        transitions.append(Transition(before, plain_data(action, "the action"), after, earned, bool(done)))
        if done or truncated or len(transitions) == steps:
            return PlayedEpisode(transitions, bool(info.get("is_success", done)))
        before = after
        if planner:
            planner.observe(after, action)
