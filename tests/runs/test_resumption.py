"""Generated worlds get the same commit ids unbroken, resumed at every tick, forked and replayed.

Set VM_SEEDS to run more of them. tests/vm/test_differential.py does the same for many more programs, with no store.
"""

import os

import pytest

from support.vm_programs import looping_program, state_program

SEEDS = range(int(os.environ.get("VM_SEEDS", "1")))
TICKS = 5

# All that a world can carry from one tick to the next, besides its state, decides which step is taken.
AROUND = """
import re
STEPS = [step0, step1, step2, step3, step4, step5]
WORD = re.compile(r"[0-9]+")

@agents
def everyone(world):
    return ["ada", "ben", "cy"]

@view
def sees(world, ctx):
    return world

@action
def take(world, ctx, step: int, undone: bool, said: str):
    "Take a step."
    out = STEPS[step](world)
    require(not undone, repr(out))
    ctx.emit(repr(out), pair=(step, -0.0), keyed={1: 1.0})

@policy
def choose(seen, ctx):
    memory = ctx.memory
    turns = memory.setdefault("turns", {1: 0, 2.5: 0, (3, 4): 0, "k": 0, None: 0})
    members = memory.setdefault("members", {1, 2, 3})
    members.add(members.pop() + ctx.tick)
    try:
        for key in turns:
            turns[key] = turns.pop(key) + 1
            if turns[key] % 2:
                break
    except RuntimeError:
        pass
    known = repr([seen, memory, ctx.events, ctx.outcome and ctx.outcome.reason, ctx.params])
    step = (len(WORD.findall(known)) + ctx.random.randrange(6)) % 6
    return act("take", step=step, undone=ctx.random.random() < 0.3, said=known)
"""


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate", [state_program, looping_program])
def test_however_a_run_is_broken_up_it_has_the_same_commits(start, generate, seed):
    main = start(generate(seed, 6).replace("from lang import Record", "") + AROUND)
    resumed = main.fork("resumed")
    assert main.run(TICKS).ok
    for _ in range(TICKS):
        resumed.run(1)
    forked = main.fork("forked", at=TICKS // 2)
    forked.run(TICKS - forked.tick)
    assert main.commit == resumed.commit == forked.commit == main.replay().commit


HALVES = """
class World(Record):
    high: str = ""
    low: str = ""
    text: str = ""
    sizes: list[int] = []

@setup
def begin(world, ctx, high: str = "", low: str = ""):
    world.high, world.low = high, low

@agents
def everyone(world):
    return ["ada"]

@view
def sees(world, ctx):
    return world.high + world.low

@action
def say(world, ctx, text: str, size: int):
    "Say something."
    require(ctx.tick != 2, world.high + world.low)
    world.sizes += [len(text), size, len(world.text)]
    if ctx.tick == 1:
        try:
            world.text = world.high + world.low
        except ValueError as error:
            ctx.emit(str(error))

@policy
def choose(seen, ctx):
    return act("say", text=seen, size=len(ctx.outcome and ctx.outcome.reason or ""))
"""


def test_halves_of_a_character_do_not_become_one_only_when_a_run_is_resumed(start):
    """JSON, in which a history is stored, joins two surrogates that stand side by side."""
    main = start(HALVES, params={"high": "\ud83d", "low": "\ude00"})
    resumed = main.fork("resumed")
    main.run(3)
    for _ in range(3):
        resumed.run(1)
    assert main.commit == resumed.commit == main.replay().commit
    assert main.state()["sizes"] == [1, 0, 0, 1, 1, 0] and "surrogate pair" in main.events()[0]["text"]
