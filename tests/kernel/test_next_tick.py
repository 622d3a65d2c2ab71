"""A worker plays a run's next tick ahead of the request, and nothing that the host asks for can tell."""

import random
import sys

import pytest

from worldcode.engine.engine import Engine
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Allowance, Stopped, Worker
from worldcode.protocol.frames import OUT_OF_MEMORY
from worldcode.protocol.requests.sessions import Observe

SOURCE = """
from worldcode.lang import Record, act, action, agents, policy, rule, view

class World(Record):
    piles: dict[str, int] = {name: 0 for name in "abcd"}
    is_broken: bool = False
@agents
def who(world): return list(world.piles)
@action
def add(world, ctx, more: int):
    world.piles[ctx.actor] = world.piles.pop(ctx.actor) + more
    ctx.emit(f"{ctx.actor} adds {more}")
@rule
def turn_over(world, ctx):
    print("turning over")
    del world.piles[next(iter(world.piles))]
    world.piles[f"n{ctx.tick}"] = 0
    assert not world.is_broken
    RULE
@view
def look(world, ctx): return world.piles
@policy
def count(seen, ctx):
    ctx.memory["turns"] = ctx.memory.get("turns", 0) + 1
    return act("add", more=ctx.memory["turns"] + len(ctx.events) + ctx.random.randrange(9))
"""
SETUP = {"kind": "setup", "seed": 0, "params": {}}
ROOMY = 10**6


def opened(worker, rule="pass"):
    engine = Engine(Loaded(worker, assemble(SOURCE.replace("RULE", rule))), printing=True)
    engine.step([SETUP])
    return engine


def answers(is_followed):
    """Each reply and printed line, as ticks that may be played ahead are mixed with other requests."""
    seen, dice = [], random.Random(1)
    with Worker(on_print=seen.append) as worker:
        engine = opened(worker)
        other = engine.clone()
        requests = [
            *[lambda: engine.step([], minds=[], is_followed=is_followed, snapshot_from=dice.choice([0, ROOMY]))] * 8,
            lambda: other.step([], minds=[], is_followed=is_followed, snapshot_from=dice.choice([0, ROOMY])),
            lambda: engine.step([], is_followed=is_followed, snapshot_from=dice.choice([0, ROOMY])),
            lambda: engine.step([], minds=[], chosen=engine.agents()[:1]),
            lambda: engine.step([{"kind": "intervention", "source": "world.is_broken = not world.is_broken"}]),
            lambda: engine.send(Observe(engine.agents()[0])),
            engine.dump,
        ]
        for _ in range(150):
            try:
                seen.append(dice.choice(requests)())
            except Stopped as stopped:
                seen += ["stopped", stopped.problems, stopped.inputs]
    return seen


def test_the_answers_are_those_of_a_worker_that_waits():
    ahead = answers(True)
    assert ahead == answers(False)
    assert "stopped" in ahead and "[tick 9, rule turn_over] turning over" in ahead


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced memory limit")
@pytest.mark.parametrize("snapshot_from", [ROOMY, 0])
def test_the_next_tick_begins_unasked_once_any_snapshot_is_taken(snapshot_from):
    with Worker(Allowance(memory_mb=120)) as worker:
        engine = opened(worker, "if ctx.tick == 2: 'x' * 300_000_000")
        engine.step([], minds=[], is_followed=True, snapshot_from=snapshot_from)
        if not snapshot_from:
            assert b"n1" in engine.dump()
        assert worker.process.wait(30) == OUT_OF_MEMORY
