"""Plays episodes of a Gymnasium environment, at random or by a planner."""

import random
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from ...protocol.errors import UsageError
from ..planner import Planner, plain
from ..recorder import Episode, transition

Env = gymnasium.Env[Any, Any]


def make(name: str, options: Mapping[str, Any], as_text: bool) -> Env:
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
    space = env.action_space
    if not isinstance(space, Discrete):
        hint = "in Python, give worldcode.planner a list of the actions to try"
        raise UsageError(f"planning needs a Discrete action space, and this one is a {type(space).__name__}", hint)
    return range(int(space.start), int(space.start + space.n))


def _episode(env: Env, planner: Planner | None, seed: int, steps: int, explore: float, as_text: bool) -> Episode:
    def seen(observation: Any) -> Any:
        return plain(env.render() if as_text else observation, "the environment's observation")

    # The environment, the sampler and the coin each have their own stream, or their draws would move together.
    luck = random.Random(f"actions/{seed}")
    env.action_space.seed(luck.getrandbits(64))
    before, transitions = seen(env.reset(seed=seed)[0]), []
    if planner:
        planner.reset()
        planner.observe(before)
    for left in reversed(range(steps)):
        action = planner.choose() if planner and luck.random() >= explore else env.action_space.sample()
        observation, reward, done, cut, info = env.step(action)
        after, earned = seen(observation), plain(float(reward), "the environment's reward")
        transitions.append(transition(before, plain(action, "the action"), after, earned, bool(done)))
        if done or cut or not left:
            break
        before = after
        if planner:
            planner.observe(after, action)
    return Episode(transitions, bool(info.get("is_success", done)))


def episodes(
    env: Env, planner: Planner | None, seeds: range, steps: int, explore: float = 0, as_text: bool = False
) -> Iterator[Episode]:
    """`explore` is the share of a planner's actions that are taken at random instead."""
    return (_episode(env, planner, seed, steps, explore, as_text) for seed in seeds)
