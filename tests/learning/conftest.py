"""Trajectories from Gymnasium's own environments, and a scripted stand-in for the model."""

import json
from functools import cache
from pathlib import Path
from random import Random

import gymnasium
import pytest

import worldcode
from support.model_server import ModelServer


@cache
def _recorded(name, count, length, seed):
    env, random, episodes = gymnasium.make(name), Random(seed), []
    for number in range(count):
        env.reset(seed=seed + number)
        # Random play from the usual start would seldom reach a goal.
        seen, steps = random.choice(_starts(name)), []
        env.unwrapped.s = seen
        while len(steps) < length and not (steps and steps[-1]["done"]):
            action = random.randrange(env.action_space.n)
            following, reward, done, _, _ = env.step(action)
            steps.append({"observation": seen, "action": action, "next_observation": int(following)})
            steps[-1] |= {"reward": reward, "done": done}
            seen = int(following)
        episodes.append({"metadata": {"split": ("train", "train", "val", "test")[number % 4]}, "transitions": steps})
    return json.dumps(episodes)


@cache
def _starts(name):
    if name.startswith("Cliff"):
        return range(37)
    return [state for state in range(500) if state // 4 % 5 != state % 4]


@pytest.fixture
def recorded():
    return lambda name="Taxi-v4", count=160, length=25, seed=0: json.loads(_recorded(name, count, length, seed))


@pytest.fixture
def save():
    def save(rows, name="data.jsonl"):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    return save


@pytest.fixture
def scripted():
    """Gives a server. Each reply is a patch's text, a function of the request that gives one, or a whole reply."""
    servers = []

    def scripted(*replies):
        left = iter(replies)

        def answer(request):
            reply = next(left)
            reply = reply(request) if callable(reply) else reply
            return (
                {"why": "scripted", "whole": "class World" in reply, "source": reply} if type(reply) is str else reply
            )

        def learn(file="data.jsonl", repo=None, **options):
            return worldcode.learn(
                file, repo, model="scripted", base_url=server.url, **{"rounds": len(replies)} | options
            )

        server = ModelServer(answer)
        server.learn = learn
        servers.append(server)
        return server

    yield scripted
    for server in servers:
        server.stop()
