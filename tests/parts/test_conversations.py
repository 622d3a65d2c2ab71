"""Conversations: who hears a line, who is in a talk, and how talks end."""

ROOM = """
from worldcode.parts import Conversations
class World(Record):
    talk: Conversations = Conversations(longest=4)
@agents
def who(world): return list("abcde")
@action
def say(world, ctx, to: Agent, words: str = "hello", earshot: str = "abcde"):
    world.talk.say(ctx, to, words, list(earshot))
@action
def leave(world, ctx): world.talk.leave(ctx.actor)
@rule
def lapse(world, ctx): world.talk.lapse(ctx.tick)
@view
def look(world, ctx):
    return {"with": world.talk.partners(ctx.actor), "lines": world.talk.transcript(ctx.actor), "all": world.talk}
"""


def test_words_reach_only_those_in_earshot_even_after_others_join(run_examples):
    found = run_examples(f"""{ROOM}
@example
def hearing(sim):
    assert sim.act("a", "say", to="d", earshot="abc").reason == "d is not within earshot"
    assert not sim.act("a", "say", to="a").ok and not sim.act("a", "say", to="b", words=" ").ok
    assert sim.act("a", "say", to="b", words="the key is\\n under the mat", earshot="abc").ok
    assert sim.events("b") == [{{"text": "a says to you: the key is under the mat", "data": {{"speaker": "a"}}}}]
    assert sim.events("c") == [{{"text": "a says to b: the key is under the mat", "data": {{"importance": 3}}}}]
    assert not sim.events("a") and not sim.events("d") and sim.view("c")["with"] == []
    assert sim.act("d", "say", to="b").ok
    assert sim.view("d")["with"] == ["a", "b"] and sim.view("d")["lines"] == ["d: hello"]
    assert sim.view("b")["lines"] == ["a: the key is under the mat", "d: hello"]
    assert "mat" not in str(sim.view("d")) and "mat" in str(sim.view("c"))
""")
    assert found == {"hearing": []}


def test_a_talk_ends_by_length_by_silence_or_by_leaving(run_examples):
    found = run_examples(f"""{ROOM}
@example
def length(sim):
    for speaker, to in ["ab", "ba", "ab", "ba"]: assert sim.act(speaker, "say", to=to).ok
    assert not sim.world.talk.talks and [event["data"].get("importance") for event in sim.events("a")] == [None, 3]
@example
def silence(sim):
    sim.tick()
    sim.act("a", "say", to="b")
    sim.tick()
    assert sim.view("a")["with"] == ["b"]
    sim.tick(2)
    assert sim.view("a")["with"] == [] and not sim.world.talk.talks
@example
def leaving(sim):
    for speaker, to in ["ab", "cd", "ac"]: sim.act(speaker, "say", to=to)
    assert sim.view("b")["with"] == [] and sim.view("a")["with"] == ["c", "d"]
    sim.act("c", "leave")
    assert sim.view("a")["with"] == ["d"]
""")
    assert found == {"length": [], "silence": [], "leaving": []}


def test_each_is_in_at_most_one_talk_whatever_is_done(start):
    main = start(f"""{ROOM}
@policy
def babble(seen, ctx):
    return ctx.random.choice([None, act("leave"), *[act("say", to=ctx.random.choice("abcde"))] * 2])
@invariant
def tidy(world):
    talks = world.talk.talks
    members = sorted((name, number) for number, talk in talks.items() for name in talk.members)
    return members == sorted(world.talk.talking.items()) and all(len(talk.members) > 1 for talk in talks.values())
""")
    summary = main.run(50)
    assert (summary.tick, summary.faults) == (50, 0) and main.state()["talk"]["begun"] > 10
