"""Side records whose seals are in order, and whose bodies are not what their topic has."""

import json
from itertools import count

import pytest

import worldcode
from support.model_runs import WORK, scenario
from support.model_server import ModelServer
from worldcode.history import records

WORLD = """
class World(Record):
    count: int = 0

@setup
def found(world, ctx, residents: int = 1): pass

@agents
def members(world): return ["a"]

@action
def work(world, ctx): require(False, "there is none")

@invariant
def is_small(world): return world.count < 1
"""
TOPICS = [topic for topic in vars(records).values() if isinstance(topic, records.Topic)]
LEAK = "@rule\ndef leak(world, ctx):\n    world.count += 1\n"


def spoilt(body):
    """Each way of dropping or retyping one part of it, down to the second level."""

    def ways(value, depth):
        yield 5.5 if isinstance(value, str | list | dict) else ["x"]
        if isinstance(value, list) and value:
            yield from ([other, *value[1:]] for other in ways(value[0], depth))
        for key in value if isinstance(value, dict) and depth else ():
            yield {name: part for name, part in value.items() if name != key}
            yield from (value | {key: other} for other in ways(value[key], depth - 1))

    return ways(body, 2)


@pytest.fixture
def main(start):
    def script(request):
        return WORK if request.form == "plan" else {"text": "so it goes", "evidence": request.memories[:1]}

    server = ModelServer(script)
    first = start(WORLD, scenario(server, 1, "patches.effort = 0.01\ngame_master.person = true"))
    first.run(3)
    first.whatif("side", 2)
    main = first.repository.branch("side")
    main.propose(LEAK)
    with pytest.raises(worldcode.Paused):
        main.run(1, actions=[{"tick": 4, "agent": "a", "action": "attempt", "args": {"text": "sing"}}])
    server.stop()
    return main


def test_a_malformed_side_record_gives_an_error_of_ours(main):
    repo, store, numbers, refused = main.repository, main._store, count(), set()
    kept = [record for name in ("main", "side") for topic in TOPICS for record in store.records(name, topic.name)]
    kept = list({record.topic: record for record in kept}.values())
    asks = {
        "proposal": lambda branch: [(one.to_json(), one.stale) for one in branch.proposals()],
        "decision": lambda branch: [(one.to_json(), one.stale) for one in branch.proposals()],
        "attempt": lambda branch: branch.waiting(),
        "flag": lambda branch: repo.export("flags", branch.name),
        "exchange": lambda branch: (repo.export("exchanges", branch.name), branch.trace("a")),
    }
    for record in kept:
        for body in spoilt(record.body) if record.topic in asks else ():
            name = f"forged{next(numbers)}"
            with store.transaction():
                store.move(name, None, main.commit)
                for other in kept:
                    if other.topic in (record.topic, "proposal", "decision"):
                        store.append(name, other.topic, other.subject, body if other is record else other.body)
            try:
                json.dumps(asks[record.topic](repo.branch(name)))
            except worldcode.HistoryError:
                refused.add(record.topic)
    assert refused == asks.keys()


@pytest.mark.parametrize("topic", ["counterexample", "stopped", "proposal", "decision"])
def test_the_gate_goes_by_no_malformed_record(start, topic):
    main = start(WORLD)
    main._store.append("main", topic, "", {})
    with pytest.raises(worldcode.HistoryError, match=f"side record of the branch main is malformed: {topic}"):
        main.propose("LIMIT = 1", effort=0.01)


@pytest.mark.parametrize("topic", ["ruling", "attempt", "stopped", "decision"])
def test_the_report_goes_by_no_malformed_record(start, topic):
    main = start(WORLD)
    main._store.append("main", topic, "", 5)
    with pytest.raises(worldcode.HistoryError, match=f"malformed: {topic}"):
        main.repository.report()
