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
    env = gymnasium.make(name)
    random = Random(seed)
    episodes = []
    for number in range(count):
        env.reset(seed=seed + number)
        # Random play from the usual start would seldom reach a goal.
        seen = random.choice(_starts(name))
        steps = []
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
    """The states in which an episode may begin."""
    if name.startswith("Cliff"):
        return range(37)
    return [state for state in range(500) if state // 4 % 5 != state % 4]


@pytest.fixture
def recorded():
    """A function that gives episodes of random play in a Gymnasium environment."""
    return lambda name="Taxi-v4", count=160, length=25, seed=0: json.loads(_recorded(name, count, length, seed))


@pytest.fixture
def save():
    """A function that writes rows as JSON Lines, and gives the name of the file."""

    def save(rows, name="data.jsonl"):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    return save


@pytest.fixture
def scripted():
    """Gives a server. Each reply is a patch's text, a function of the request that gives one, or a whole reply."""
    servers = []

    def scripted(*replies):
        remaining = iter(replies)

        def answer(request):
            reply = next(remaining)
            reply = reply(request) if callable(reply) else reply
            if isinstance(reply, str):
                return {"why": "scripted", "whole": "class World" in reply, "source": reply}
            return reply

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
